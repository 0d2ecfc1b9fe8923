// The user whose permissions the build runs with, and the recording is written with.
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

// Looks a user up by name or uid. Throws if there is no such user.
Identity named_identity(const std::string& user);

// True if `owner` is root. In a user namespace the host's root has another uid, which is that of the owner of
// /.
bool is_root_owner(uid_t owner);

// The uid of the user who ran `sudo`, if this process is root.
std::optional<uid_t> sudo_uid();

// The named user, or else the one who ran `sudo`. Nothing if this process already runs as that user.
std::optional<Identity> build_identity(const std::string& named_user);

// Switches the whole process to `identity` permanently, which also drops root's capabilities.
void become(const Identity& identity);

// While this object lives, the calling thread accesses files as `identity`. That needs the same privilege as
// `become`, but setfsuid reports no errors, so call `become` first, in the command's process.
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
