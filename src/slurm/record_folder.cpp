#include "slurm/record_folder.hpp"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "model/error.hpp"
#include "os/clock.hpp"
#include "present/quantities.hpp"
#include "store/run_folder.hpp"

namespace wattmark {
namespace {

/// Each step is checked before the next is taken, so nothing can change behind the check.
/// `mode` is that of the last folder, if missing ones are to be made.
Path follow_trusted(const Path& path, std::optional<unsigned> mode, bool is_last, int links_left) {
  if (!path.is_absolute()) throw Error("{} is not an absolute path", path.string());
  if (links_left == 0) throw Error("{} leads through too many links", path.string());
  if (!path.has_relative_path()) return path;
  const Path parent = follow_trusted(path.parent_path(), mode ? std::optional(0755U) : std::nullopt,
                                     false, links_left);
  const Path name = path.filename();
  Path here = name == ".." ? parent.parent_path() : parent;
  if (!name.empty() && name != "." && name != "..") here /= name;

  const int failure = mode && mkdir(here.c_str(), *mode) != 0 && errno != EEXIST ? errno : 0;
  struct stat status {};
  if (lstat(here.c_str(), &status) != 0)
    throw Error("cannot use {}: {}", here.string(), describe_errno(failure != 0 ? failure : errno));
  if (status.st_uid != 0 && status.st_uid != geteuid())
    throw Error("{} belongs to user {}, and must be root's", here.string(), status.st_uid);
  if (S_ISLNK(status.st_mode))
    return follow_trusted(parent / read_symlink(here), mode, is_last, links_left - 1);
  // In a folder such as /tmp, others cannot replace what is ours.
  const bool is_guarded = !is_last && S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && !is_guarded)
    throw Error("others can write to {}, and only root may", here.string());
  return here;
}

constexpr int kMostLinks = 20;

/// Returns 0 or an errno.
int let_user_read(const Path& folder, unsigned uid) {
  const auto entry = [](uint16_t tag, uint16_t rights, uint32_t id = ACL_UNDEFINED_ID) {
    return posix_acl_xattr_entry{htole16(tag), htole16(rights), htole32(id)};
  };
  constexpr uint16_t kRead = ACL_READ | ACL_EXECUTE;
  const struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 5> entries;
  } list{{htole32(POSIX_ACL_XATTR_VERSION)},
         {entry(ACL_USER_OBJ, kRead | ACL_WRITE), entry(ACL_USER, kRead, uid),
          entry(ACL_GROUP_OBJ, 0), entry(ACL_MASK, kRead), entry(ACL_OTHER, 0)}};
  return lsetxattr(folder.c_str(), "system.posix_acl_access", &list, sizeof list, 0) == 0 ? 0
                                                                                          : errno;
}

}  // namespace

Path trusted_file(const Path& path) {
  return follow_trusted(path, std::nullopt, true, kMostLinks);
}

Path trusted_folder(const Path& path, unsigned mode) {
  return follow_trusted(path, mode, true, kMostLinks);
}

RecordFolder make_record_folder(const Path& results, const HookJob& job) {
  const Path month = trusted_folder(trusted_folder(results) / local_date(unix_time(), "%Y-%m"));
  const Path own = trusted_folder(month / std::to_string(job.uid), 0700);
  const std::string name = strf("{}-{}", job.id, folder_name_for(job.node));
  RecordFolder folder{own / name};
  // A job that is requeued keeps its id.
  for (int attempt = 2; is_present(folder.path); ++attempt)
    folder.path = own / strf("{}-{}", name, attempt);
  if (const int failure = let_user_read(own, job.uid)) {
    folder.problem = strf("only root can read {}, since it cannot have an access control list: {}",
                          own.string(), describe_errno(failure));
  }
  return folder;
}

}  // namespace wattmark
