#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/cluster_commands.h"
#include "cli/import_command.h"
#include "cli/log.h"
#include "cli/mount_commands.h"
#include "cli/mount_options.h"
#include "cli/name_command.h"
#include "cli/status_command.h"
#include "cli/store_commands.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

// Each command holds its arguments, and leaves its exit status in `status`.

void AddMount(CLI::App& app) {
  auto* mount = app.add_subcommand("mount", "Show a store as files. Creates both directories if they are absent.");
  const auto request = std::make_shared<MountRequest>();
  mount->add_option("STORE", request->store, "A directory, zk://HOST:PORT[,...]/PATH or hbase://HOST[:PORT][,...]")
      ->required();
  mount->add_option("DIR", request->directory, "Where it appears")->required();
  mount->add_flag("-f,--foreground", request->foreground, "Stay in the foreground, and log to standard error");
  mount->add_option("-o,--options", request->options, "See below")->delimiter(',')->allow_extra_args(false);
  mount->footer(MountOptionsHelp());
  mount->callback([request] { RunMount(*request); });

  auto* unmount = app.add_subcommand("unmount", "Unmount, and wait until the store is closed.");
  unmount->add_option("DIR", request->directory, "The mount point")->required();
  unmount->callback([request] { RunUnmount(request->directory); });

  auto* status = app.add_subcommand("status", "Show how a mount or a cluster is doing.");
  status->add_option("DIR", request->store, "The mount point, or zk://HOST:PORT[,...]/PATH")->required();
  status->callback([request] {
    if (IsCluster(request->store)) {
      RunClusterStatus(ClusterAt(request->store));
    } else {
      RunMountStatus(request->store);
    }
  });
}

void AddServer(CLI::App& app, Role role) {
  auto* server = role == Role::kMaster ? app.add_subcommand("master", "Run a cluster's master, or one that stands by.")
                                       : app.add_subcommand("regionserver", "Serve a share of a cluster's regions.");
  const auto request = std::make_shared<ServerRequest>();
  server->add_option("--zk", request->zookeeper, "The cluster's place in ZooKeeper: HOST:PORT[,...]/PATH")->required();
  server->add_option("--root", request->root, "Its data: hdfs://..., or a directory on this machine")->required();
  server->add_option("--listen", request->listen, "HOST[:PORT] (default: loopback, a free port)");
  server->add_option("--metrics", request->metrics, "HOST[:PORT] for Prometheus (default: loopback, a free port)");
  server->add_option("--zk-timeout", request->session_timeout,
                     "How long it may hang before it is given up (default: 6s)");
  server->add_option("--credential", request->credential,
                     "The secret's file (default: $CELLFS_CREDENTIAL, else ~/.config/cellfs/credential)");
  if (role == Role::kRegionServer) {
    server->add_option("--memory", request->memory, "For caches and write buffers (default: 512M)");
    server->add_flag("--sync", request->sync, "Every write waits for the disk");
  } else {
    server->add_flag("--skip-damage", request->skip_damage, "Recover a dead server even if its log is damaged");
  }
  server->callback([role, request] { RunServer(role, *request); });
}

void AddClusterCommands(CLI::App& app) {
  struct Arguments {
    std::filesystem::path store;
    std::string cluster;
    std::string table;
    std::string row;
    std::string server;
  };
  const auto given = std::make_shared<Arguments>();

  auto* copy = app.add_subcommand("copy", "Copy a store that is not mounted into a cluster, with its history.");
  copy->add_option("STORE", given->store, "The directory that holds the data")->required();
  copy->add_option("CLUSTER", given->cluster, "zk://HOST:PORT[,...]/PATH")->required();
  copy->callback([given] { RunCopy(given->store, ClusterAt(given->cluster)); });

  auto* move = app.add_subcommand("move", "Give the region that holds a row to another region server.");
  move->add_option("CLUSTER", given->cluster, "zk://HOST:PORT[,...]/PATH")->required();
  move->add_option("TABLE", given->table, "NAMESPACE/TABLE")->required();
  move->add_option("ROW", given->row, "The row's name; empty for the first region")->required();
  move->add_option("SERVER", given->server, "Its name or address, as 'cellfs status' shows it")->required();
  move->callback([given] { RunMove(ClusterAt(given->cluster), given->table, given->row, given->server); });
}

void AddImport(CLI::App& app, int& status) {
  auto* import =
      app.add_subcommand("import", "Load CSV, TSV or JSON Lines into a mounted table. A bad record stores nothing.");
  const auto options = std::make_shared<ImportOptions>();
  import->add_option("TABLE_DIR", options->table, "The table's directory, which is made if it is absent")->required();
  import->add_option("FILE", options->files, "Files to read; - or none for standard input");
  import->add_option("--key", options->key, "The key's columns, joined by # (default: the first)")
      ->delimiter(',')
      ->allow_extra_args(false);
  import->add_option("--family", options->family, "The family of columns that name none");
  import->add_option("--delimiter", options->delimiter, "The character between fields, or \\t");
  import
      ->add_option("--columns", options->columns,
                   "The columns of a file without a header, as row,F:Q or as ImportTsv's")
      ->delimiter(',')
      ->allow_extra_args(false);
  import->add_flag("--dry-run", options->dry_run, "Check and count, and store nothing");
  import->add_option("--rejects", options->rejects, "Store the good records, write the others here, and exit 2");
  import->callback([options, &status] { status = RunImport(*options); });
}

void AddStoreCommands(CLI::App& app, int& status) {
  struct Paths {
    std::filesystem::path source;
    std::filesystem::path destination;
  };
  const auto paths = std::make_shared<Paths>();

  auto* backup = app.add_subcommand("backup", "Copy a mounted store consistently. A second run copies only new files.");
  backup->add_option("DIR", paths->source, "The mount point")->required();
  backup->add_option("DEST", paths->destination, "A new directory, or an earlier backup of this store")->required();
  backup->callback([paths, &status] { status = RunBackup(paths->source, paths->destination); });

  auto* check =
      app.add_subcommand("check", "Verify a store that is not mounted, or a cluster, and name what is damaged.");
  check->add_option("STORE", paths->source, "The directory that holds the data, or zk://HOST:PORT[,...]/PATH")
      ->required();
  const auto* salvage = check->add_option("--salvage", paths->destination, "Copy all that is readable to a new store");
  check->callback([paths, salvage, &status] {
    status = RunCheck(paths->source, *salvage ? std::optional(paths->destination) : std::nullopt);
  });

  auto* dump = app.add_subcommand("dump", "Print the entries of a log or a store file.");
  dump->add_option("FILE", paths->source, "A .log or .cells file of a store")->required();
  dump->callback([paths, &status] { status = RunDump(paths->source); });
}

void AddName(CLI::App& app) {
  auto* name = app.add_subcommand("name", "Print the file name of a key.");
  const auto request = std::make_shared<NameRequest>();
  name->add_option("KEY", request->text, "The key, or with --decode the name")->required();
  auto* hex = name->add_flag("--hex", request->hex, "The key is in hexadecimal");
  name->add_flag("--shell", request->shell, "The key has \\xNN escapes, as in the hbase shell")->excludes(hex);
  name->add_flag("--decode", request->decode, "Print the key of a name");
  name->add_flag("--qualifier", request->qualifier,
                 "The key is a qualifier, whose name must not look like a version's");
  name->callback([request] {
    const std::string line = RunName(*request) + '\n';
    std::fwrite(line.data(), 1, line.size(), stdout);
  });
}

int Run(int count, char** arguments) {
  CLI::App app("cellfs shows an HBase-style database as files.", "cellfs");
  app.require_subcommand(1);
  app.set_version_flag("--version", "cellfs " CELLFS_VERSION);
  int status = 0;
  AddMount(app);
  AddImport(app, status);
  AddStoreCommands(app, status);
  AddName(app);
  AddServer(app, Role::kMaster);
  AddServer(app, Role::kRegionServer);
  AddClusterCommands(app);
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0 && app.get_subcommands().empty()) {
      if (count > 1) LogFailure(Quoted(arguments[1]) + " is no command");
      std::fputs(app.help().c_str(), stderr);
      return 1;
    }
    return app.exit(error) == 0 ? 0 : 1;
  }
  return status;
}

}  // namespace
}  // namespace cellfs

int main(int count, char** arguments) {
  // No file must get the number of a standard stream that the caller has closed.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) return 1;
  }
  try {
    return cellfs::Run(count, arguments);
  } catch (const std::exception& failure) {
    cellfs::LogFailure(failure.what());
    const auto* error = dynamic_cast<const cellfs::Error*>(&failure);
    if (error && !error->remedy().empty()) cellfs::LogFailure(error->remedy());
    return 1;
  }
}
