#include "fs/fuse/mount.h"

#include <poll.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "fs/fuse/mounted.h"
#include "fs/fuse/request_loop.h"

namespace cellfs {
namespace {

using Session = std::unique_ptr<fuse_session, decltype(&fuse_session_destroy)>;

// The checks cost a request after each change of a directory, and root passes them all.
bool KernelChecksPermissions(const MountOptions& options) { return options.allow_other || geteuid() != 0; }

Session NewSession(Mounted& mounted, const MountOptions& options) {
  std::string source = options.source;
  boost::replace_all(source, "\\", "\\\\");
  boost::replace_all(source, ",", "\\,");
  std::string list = "-onoatime,subtype=cellfs,fsname=" + source;
  if (options.read_only) list += ",ro";
  if (options.allow_other) list += ",allow_other";
  if (KernelChecksPermissions(options)) list += ",default_permissions";
  for (const std::string& flag : options.kernel_flags) list += ',' + flag;

  std::string program = "cellfs";
  std::array arguments = {program.data(), list.data()};
  fuse_args parsed = FUSE_ARGS_INIT(arguments.size(), arguments.data());
  Session session(fuse_session_new(&parsed, &Callbacks(), sizeof(fuse_lowlevel_ops), &mounted), fuse_session_destroy);
  fuse_opt_free_args(&parsed);
  if (!session) throw Error(Fault::kInvalid, "libfuse refuses the options {}", list);
  return session;
}

}  // namespace

struct Mount::Parts {
  Parts(Database& database, const MountOptions& options)
      : mounted(database,
                {options.usual_owner, {geteuid(), getegid()}, options.node_bytes, KernelChecksPermissions(options)}),
        session(NewSession(mounted, options)) {}

  Mounted mounted;
  Session session;
  std::unique_ptr<RequestLoop> loop;
};

Mount::Mount(Database& database, const std::filesystem::path& directory, const MountOptions& options)
    : parts_(std::make_unique<Parts>(database, options)) {
  if (fuse_session_mount(parts_->session.get(), directory.c_str()) != 0) {
    throw Error(Fault::kIo, "cannot mount on {}", directory.native())
        .WithRemedy(
            "mounting needs the package fuse3 and access to /dev/fuse; allow_other needs root, or "
            "user_allow_other in /etc/fuse.conf");
  }
  fuse_session* session = parts_->session.get();
  if (fuse_session_custom_io(session, &DeviceCalls(), fuse_session_fd(session)) != 0) {
    fuse_session_unmount(session);
    throw Error(Fault::kIo, "libfuse cannot use the FUSE device");
  }
  parts_->mounted.kernel.Connect(session);
  parts_->loop = database.traits().shared ? StartSleepingLoop(session) : StartPollingLoop(session);
}

Mount::~Mount() {
  parts_->mounted.tree.Stop();
  parts_->loop.reset();
  parts_->mounted.kernel.Connect(nullptr);
  fuse_session_unmount(parts_->session.get());
}

void Mount::Wait(int stop) {
  std::array<pollfd, 2> events{{{parts_->loop->ended(), POLLIN, 0}, {stop, POLLIN, 0}}};
  while (poll(events.data(), events.size(), -1) < 0) {
  }
  if (events[0].revents == 0) return;
  parts_->loop.reset();
  parts_->mounted.CloseHandles(true);
}

}  // namespace cellfs
