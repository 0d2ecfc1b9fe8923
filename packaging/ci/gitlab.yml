# Copy this folder to ci/ktrace in your repository, include this file, and give a job `extends: .ktrace` and the
# variable KTRACE_RUN. docs/ci.md in ktrace's manual has the rest.
.ktrace:
  variables:
    KTRACE_CACHE_POLICY: pull
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        KTRACE_CACHE_POLICY: pull-push
    - if: $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
  cache:
    key: ktrace-$CI_JOB_NAME_SLUG
    paths:
      - .ktrace/baseline.db
    policy: $KTRACE_CACHE_POLICY
    unprotect: true # Or other branches could not read what a protected default branch saved.
    when: always # A failed gate still saves the baseline. A failed build puts the old one back.
  artifacts:
    paths:
      - ktrace-summary.md
    expose_as: ktrace
    when: always
  script:
    - |
      # GitLab caches only files of the project, so the baseline is moved out while that builds.
      ktrace_folder=$(mktemp -d)
      ktrace_cache=$CI_PROJECT_DIR/.ktrace
      [ ! -e "$ktrace_cache/baseline.db" ] || mv "$ktrace_cache/baseline.db" "$ktrace_folder"
      rmdir "$ktrace_cache" 2>/dev/null || true

      ktrace_save=''
      [ "${CI_COMMIT_BRANCH:-}" != "$CI_DEFAULT_BRANCH" ] || ktrace_save=--save
      ktrace_status=0
      sh "$CI_PROJECT_DIR/${KTRACE_CI_FOLDER:-ci/ktrace}/record-and-compare" \
        "$ktrace_folder" "$ktrace_folder/summary.md" "$ktrace_save" || ktrace_status=$?

      mkdir -p "$ktrace_cache"
      # Anyone may read it, since the runner may unpack the cache as another user than the job's.
      [ ! -e "$ktrace_folder/baseline.db" ] || install -m 644 "$ktrace_folder/baseline.db" "$ktrace_cache"
      [ ! -e "$ktrace_folder/summary.md" ] || tee "$CI_PROJECT_DIR/ktrace-summary.md" <"$ktrace_folder/summary.md"
      rm -rf "$ktrace_folder"
      [ "$ktrace_status" = 0 ] || exit "$ktrace_status"
