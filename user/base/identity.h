// Whose rights the build runs with, and the recording is written with.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace ktrace::inline base {

struct Identity {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name, home;  // Empty if the user has no account entry.
};

// By name or number. Throws if there is none.
Identity named_identity(const std::string& user);

// In a user namespace, the host's root has another number: that of the owner of /.
bool is_root_owner(uid_t owner);

// Of the user who typed `sudo`, if we are root.
std::optional<uid_t> sudo_uid();

// The user named, or else the one who typed `sudo`. Nothing if that is who we already are.
std::optional<Identity> build_identity(const std::string& named_user);

// Changes the whole process for good, which also drops root's capabilities.
void become(const Identity& identity);

// Gives this thread alone the user's rights over files, while it lives. It needs the same privilege as
// `become`, and cannot report a lack of it: call that first, in the command's process.
class ScopedFileIdentity {
 public:
  explicit ScopedFileIdentity(const std::optional<Identity>& identity);
  ~ScopedFileIdentity();
  ScopedFileIdentity(const ScopedFileIdentity&) = delete;
  ScopedFileIdentity& operator=(const ScopedFileIdentity&) = delete;

 private:
  std::optional<std::vector<gid_t>> own_groups_;
};

}  // namespace ktrace::inline base
