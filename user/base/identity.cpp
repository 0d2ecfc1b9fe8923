#include "base/identity.h"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace ktrace::inline base {
namespace {

std::optional<id_t> parse_id(const char* text) {
  const auto id = text != nullptr ? parse_number(text) : std::nullopt;
  // To the set*id calls, -1 means "stay as you are".
  if (!id || *id >= static_cast<id_t>(-1)) return std::nullopt;
  return static_cast<id_t>(*id);
}

Identity identity_of(const passwd& account, gid_t gid) {
  Identity identity{account.pw_uid, gid, {}, account.pw_name, account.pw_dir};
  int count = 1;
  do {
    identity.groups.resize(static_cast<size_t>(count));
  } while (getgrouplist(identity.name.c_str(), gid, identity.groups.data(), &count) < 0);
  identity.groups.resize(static_cast<size_t>(count));
  return identity;
}

Identity identity_of(uid_t uid, std::optional<gid_t> gid) {
  if (const passwd* account = getpwuid(uid)) return identity_of(*account, gid.value_or(account->pw_gid));
  return {uid, gid.value_or(uid), {}, {}, {}};
}

// glibc's setgroups would change every thread.
void set_thread_groups(const std::vector<gid_t>& groups) {
  syscall(SYS_setgroups, groups.size(), groups.data());
}

}  // namespace

Identity named_identity(const std::string& user) {
  if (const passwd* account = getpwnam(user.c_str())) return identity_of(*account, account->pw_gid);
  if (const auto uid = parse_id(user.c_str())) return identity_of(*uid, std::nullopt);
  throw Error("there is no user named " + user, "give an account's name or number");
}

bool is_root_owner(uid_t owner) {
  struct stat top {};
  return owner == 0 || (stat("/", &top) == 0 && owner == top.st_uid);
}

std::optional<uid_t> sudo_uid() { return getuid() == 0 ? parse_id(std::getenv("SUDO_UID")) : std::nullopt; }

std::optional<Identity> build_identity(const std::string& named_user) {
  std::optional<Identity> identity;
  if (!named_user.empty()) {
    identity = named_identity(named_user);
  } else if (const auto uid = sudo_uid()) {
    identity = identity_of(*uid, parse_id(std::getenv("SUDO_GID")));
  }
  if (!identity || identity->uid == getuid()) return std::nullopt;
  if (getuid() != 0) throw Error("only root can run a build as " + named_user, "use sudo, or drop --user");
  return identity;
}

void become(const Identity& identity) {
  if (setgroups(identity.groups.size(), identity.groups.data()) != 0 ||
      setresgid(identity.gid, identity.gid, identity.gid) != 0 ||
      setresuid(identity.uid, identity.uid, identity.uid) != 0) {
    throw system_error("cannot become user " + std::to_string(identity.uid), errno,
                       "to run the build as root, pass --user root");
  }
}

ScopedFileIdentity::ScopedFileIdentity(const std::optional<Identity>& identity) {
  if (!identity) return;
  std::vector<gid_t> groups(static_cast<size_t>(std::max(getgroups(0, nullptr), 0)));
  groups.resize(static_cast<size_t>(std::max(getgroups(static_cast<int>(groups.size()), groups.data()), 0)));
  set_thread_groups(identity->groups);
  own_groups_ = std::move(groups);
  setfsgid(identity->gid);
  setfsuid(identity->uid);
}

ScopedFileIdentity::~ScopedFileIdentity() {
  if (!own_groups_) return;
  setfsuid(geteuid());
  setfsgid(getegid());
  set_thread_groups(*own_groups_);
}

}  // namespace ktrace::inline base
