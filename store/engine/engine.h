#pragma once

#include <memory>

#include "store/core/options.h"
#include "store/engine/entry_database.h"
#include "store/io/disk.h"
#include "store/model/error.h"

namespace cellfs {

class Core;
class Upkeep;
struct ViewBasis;

// The embedded store. Destroying it without Close is as safe as being killed.
class Engine : public EntryDatabase {
 public:
  // Makes a store if the directory is empty, and otherwise recovers the one in it. No other process may be using it.
  static std::unique_ptr<Engine> Open(const std::shared_ptr<Disk>& disk, const EngineOptions& wanted = {});

  // Does now all the flushes, compactions, splits and collection that are due.
  virtual void Maintain() = 0;
  // Leaves all data in store files, so that the next Open has no log to replay. Nothing may follow it.
  virtual void Close() = 0;

  // What the servers of a cluster are built on.
  virtual Core& core() = 0;
  virtual Upkeep& upkeep() = 0;
  // What Read makes its view of.
  virtual ViewBasis Basis(TableId id, const Moment& moment) = 0;
};

// Why a family cannot be removed.
Error FamilyInUse(std::string_view family, std::string_view row);

}  // namespace cellfs
