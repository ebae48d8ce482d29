#include "cli/background.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "store/model/error.h"

namespace cellfs {

Background::Background() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error::FromErrno("start", "the daemon");
  const Descriptor from_daemon(ends[0]);
  to_caller_ = Descriptor(ends[1]);
  const pid_t daemon = fork();
  if (daemon < 0) throw Error::FromErrno("start", "the daemon");
  if (daemon == 0) {
    setsid();
    // Whatever else the caller had open, such as a pipe that is read to its end, must not be held for ever.
    const auto kept = static_cast<unsigned>(to_caller_.get());
    close_range(STDERR_FILENO + 1, static_cast<unsigned>(from_daemon.get()) - 1, 0);
    close_range(static_cast<unsigned>(from_daemon.get()) + 1, kept - 1, 0);
    close_range(kept + 1, ~0U, 0);
    return;
  }
  to_caller_ = Descriptor();
  char ready = 0;
  if (read(from_daemon.get(), &ready, 1) == 1) _exit(EXIT_SUCCESS);
  waitpid(daemon, nullptr, 0);
  _exit(EXIT_FAILURE);
}

void Background::Ready() {
  const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!nowhere || chdir("/") != 0) throw Error::FromErrno("leave", "the terminal");
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), standard);
  std::ignore = write(to_caller_.get(), "", 1);
  to_caller_ = Descriptor();
}

Descriptor CatchSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  Descriptor stop(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!stop) throw Error::FromErrno("catch", "signals");
  return stop;
}

}  // namespace cellfs
