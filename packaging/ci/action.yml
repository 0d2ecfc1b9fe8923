# Copy this folder to .github/actions/ktrace in your repository. docs/ci.md in ktrace's manual has the rest.
name: ktrace
description: Record a build, compare it with the default branch's, and write the job's summary

inputs:
  run:
    description: The build, as bash commands
    required: true
  fail-over:
    description: Gates, separated by white space, such as "open=+10% processes=+10%"
    default: ''
  options:
    description: More options for `ktrace record`, such as "--detail count"
    default: ''
  name:
    description: Tells apart the baselines of several builds in one job
    default: ''
  working-directory:
    description: Where the build runs
    default: .
  ktrace:
    description: The program, as a name in PATH or a path
    default: ktrace

outputs:
  recording:
    description: The path of this build's recording
    value: ${{ steps.prepare.outputs.folder }}/build.db

runs:
  using: composite
  steps:
    - name: Name the baseline
      id: prepare
      shell: bash
      env:
        KTRACE_NAME: ${{ inputs.name }}
        KTRACE_MATRIX: ${{ toJSON(matrix) }}
      run: |
        hash=$(printf '%s\n' "$GITHUB_WORKFLOW" "$GITHUB_JOB" "$KTRACE_MATRIX" "$KTRACE_NAME" "$RUNNER_ARCH" | sha256sum)
        key=ktrace-${hash:0:16}
        rm -rf "${RUNNER_TEMP:?}/$key"
        mkdir -m 700 "$RUNNER_TEMP/$key"
        printf '%s\n' "key=$key" "folder=$RUNNER_TEMP/$key" >>"$GITHUB_OUTPUT"

    # An entry of the cache never changes, so each run saves its own, and the prefix finds the newest.
    - name: Fetch the baseline
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.folder }}/baseline.db
        key: ${{ steps.prepare.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.key }}-

    - name: Record and compare
      id: record
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        KTRACE: ${{ inputs.ktrace }}
        KTRACE_RUN: ${{ inputs.run }}
        KTRACE_FAIL_OVER: ${{ inputs.fail-over }}
        KTRACE_OPTIONS: ${{ inputs.options }}
        KTRACE_FOLDER: ${{ steps.prepare.outputs.folder }}
        KTRACE_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        # Other events, such as pull_request_target, have the default branch's ref but may build a fork's code.
        save=''
        case $GITHUB_EVENT_NAME in
          push | schedule | workflow_dispatch) [[ $GITHUB_REF != "refs/heads/$KTRACE_DEFAULT_BRANCH" ]] || save=--save ;;
        esac
        status=0
        bash "$GITHUB_ACTION_PATH/record-and-compare" "$KTRACE_FOLDER" "$GITHUB_STEP_SUMMARY" "$save" || status=$?
        [[ ! -e $KTRACE_FOLDER/saved ]] || echo saved=true >>"$GITHUB_OUTPUT"
        exit "$status"

    - name: Save the baseline
      if: ${{ !cancelled() && steps.record.outputs.saved == 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.folder }}/baseline.db
        key: ${{ steps.prepare.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
