#pragma once

#include <optional>
#include <vector>

#include "store/model/database.h"
#include "store/model/draft.h"
#include "store/model/error.h"

namespace cellfs {

// One open's part in writing a cell.
struct Writer {
  bool wrote = false;                // Since its last commit.
  std::optional<Timestamp> version;  // The one that it made, which its later commits replace.
  std::optional<Version> displaced;  // What was newest before that.
  // Its version stays even if a later write fails, since it was synced, only appended, or holds the bytes of others.
  bool lasting = false;
  // What it had written when another open truncated the cell. Its close still makes that a version.
  std::optional<Value> overtaken;
  std::optional<Error> failure;
};

// Whether the database was not reached. To ask it again at once would only double the wait.
inline bool IsUnanswered(const Error& error) {
  return error.fault() == Fault::kTimedOut || error.fault() == Fault::kInterrupted;
}

// Whether a reader that is part way through `old` can go on in `now`. Of a large value only the ends are compared.
bool Continues(const Version& old, const Version& now);

// The value of a cell that is open. As on a local disk, all its descriptors share it; but it reaches the database
// only in commits, one version for each open.
class OpenCell {
 public:
  // Where the commits go.
  struct Target {
    Database& database;
    CellAddress address;
    std::optional<Timestamp> timestamp;  // For a write to one exact version.
  };

  [[nodiscard]] const std::optional<Version>& stored() const { return stored_; }
  [[nodiscard]] bool dirty() const { return draft_.has_value(); }
  [[nodiscard]] bool IsLastWriter(const Writer& writer) const { return last_writer_ == &writer; }
  [[nodiscard]] bool has_writers() const { return !writers_.empty(); }
  // As it would be if it were committed now. None if the cell neither exists nor is being created.
  [[nodiscard]] std::optional<VersionInfo> Info() const;
  [[nodiscard]] uint64_t size() const;
  [[nodiscard]] size_t Read(uint64_t offset, std::span<char> out) const;

  void Join(Writer& writer) { writers_.push_back(&writer); }
  void Leave(Writer& writer);
  // What the database holds now.
  void SetStored(std::optional<Version> stored);
  // The same, when others may have changed it. Appends that are not committed move behind the new value.
  void Rebase(const Target& target, std::optional<Version> stored);
  // The same, when the newest version has got another timestamp through a rename.
  void NoteMoved(Timestamp old_timestamp, std::optional<Version> stored);

  // Begins a cell that does not exist, with an empty value.
  void Begin(const Target& target, Writer& writer, const Attributes& attributes);
  // Commits that empty value at once, after `history`. If `exclusive`, kExists if the cell does.
  void Claim(const Target& target, Writer& writer, std::vector<Operation> history, bool exclusive);

  // Returns where the bytes went.
  uint64_t Write(const Target& target, Writer& writer, std::optional<uint64_t> offset, std::string_view bytes);
  void Resize(const Target& target, Writer& writer, uint64_t size);
  // For the next commit, or for good if there will be none.
  void SetAttributes(const Attributes& changes);

  // Commits the draft, if there is one, as the version of `writer`. Null is for whoever wrote last.
  void Commit(const Target& target, Writer* writer);
  // No later failure takes back what has been committed.
  void KeepVersions();
  // After a failure of `writer`, brings back the value from before its open, unless others have a share in this one.
  void Abandon(const Target& target, Writer& writer, const Error& cause);

 private:
  Draft& EditAs(const Target& target, Writer& writer);
  void Store(const Target& target, Writer& writer, Put put, Mutation mutation = {});

  std::optional<Version> stored_;
  std::optional<Draft> draft_;
  // While the draft is the stored value plus appends: the size of that value. Only the rest is sent.
  std::optional<uint64_t> appended_from_;
  Attributes attributes_;  // Of the draft.
  Timestamp edited_ = 0;
  std::vector<Writer*> writers_;
  Writer* last_writer_ = nullptr;
};

}  // namespace cellfs
