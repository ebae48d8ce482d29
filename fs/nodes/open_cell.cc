#include "fs/nodes/open_cell.h"

#include <algorithm>

namespace cellfs {
namespace {

ChunkWriter ChunksFor(const OpenCell::Target& target) {
  return [&database = target.database, table = target.address.table](std::string_view bytes) {
    return database.WriteChunk(table, bytes);
  };
}

bool IsSame(const Version& one, const Version& other) {
  return one.commit == other.commit && one.timestamp == other.timestamp && one.value.size() == other.value.size() &&
         one.value.tail == other.value.tail;
}

}  // namespace

bool Continues(const Version& old, const Version& now) {
  if (IsSame(old, now)) return true;
  const uint64_t size = old.value.size();
  if (old.attributes.inode != now.attributes.inode || now.value.size() < size) return false;
  const auto agree = [&](uint64_t offset, uint64_t count) {
    return Slice(old.value.view(), offset, count).view().ReadAll() ==
           Slice(now.value.view(), offset, count).view().ReadAll();
  };
  if (size <= 2 * kMaxInlineSize) return agree(0, size);
  return now.value.size() > size && agree(0, kMaxInlineSize) && agree(size - kMaxInlineSize, kMaxInlineSize);
}

std::optional<VersionInfo> OpenCell::Info() const {
  if (draft_) return VersionInfo{.timestamp = edited_, .commit = edited_, .attributes = attributes_};
  return stored_;
}

uint64_t OpenCell::size() const {
  if (draft_) return draft_->size();
  return stored_ ? stored_->value.size() : 0;
}

size_t OpenCell::Read(uint64_t offset, std::span<char> out) const {
  if (draft_) return draft_->Read(offset, out);
  return stored_ ? stored_->value.view().Read(offset, out) : 0;
}

void OpenCell::Leave(Writer& writer) {
  std::erase(writers_, &writer);
  if (last_writer_ == &writer) last_writer_ = nullptr;
}

void OpenCell::SetStored(std::optional<Version> stored) { stored_ = std::move(stored); }

void OpenCell::Rebase(const Target& target, std::optional<Version> stored) {
  const bool same = stored && stored_ ? IsSame(*stored_, *stored) : !stored && !stored_;
  if (draft_ && appended_from_ && !same) {
    const Value base = stored ? stored->value : Value();
    const Value joined = Concatenate(base, draft_->Finish(*appended_from_).view(), ChunksFor(target));
    draft_.emplace(ChunksFor(target), joined.view());
    appended_from_ = base.size();
  }
  if (stored && !same) {
    attributes_.mtime_ns = std::exchange(attributes_, stored->attributes).mtime_ns;
  }
  stored_ = std::move(stored);
}

void OpenCell::NoteMoved(Timestamp old_timestamp, std::optional<Version> stored) {
  stored_ = std::move(stored);
  for (Writer* writer : writers_) {
    if (writer->version != old_timestamp || !stored_) continue;
    writer->version = stored_->timestamp;
    writer->lasting = true;
  }
}

void OpenCell::Begin(const Target& target, Writer& writer, const Attributes& attributes) {
  EditAs(target, writer);
  appended_from_.reset();
  if (!target.timestamp) appended_from_ = 0;
  attributes_ = attributes;
}

void OpenCell::Claim(const Target& target, Writer& writer, std::vector<Operation> history, bool exclusive) {
  Mutation mutation{.operations = std::move(history)};
  if (exclusive) mutation.conditions.push_back({target.address.column, Condition::Test::kAbsent});
  draft_.reset();
  Store(target, writer, {.replace_attributes = true}, std::move(mutation));
}

uint64_t OpenCell::Write(const Target& target, Writer& writer, std::optional<uint64_t> offset, std::string_view bytes) {
  Draft& draft = EditAs(target, writer);
  if (offset) appended_from_.reset();
  const uint64_t place = offset.value_or(draft.size());
  draft.Write(place, bytes);
  writer.wrote = true;
  writer.overtaken.reset();
  return place;
}

void OpenCell::Resize(const Target& target, Writer& writer, uint64_t size) {
  CheckValueSize(size);
  if (size == 0 && draft_ && last_writer_ && last_writer_ != &writer && last_writer_->wrote) {
    last_writer_->overtaken = draft_->Finish();
  }
  if (size == 0 && !draft_) {
    draft_.emplace(ChunksFor(target));
    if (stored_) attributes_ = stored_->attributes;
  }
  EditAs(target, writer).Resize(size);
  appended_from_.reset();
}

void OpenCell::SetAttributes(const Attributes& changes) {
  attributes_.Update(changes);
  if (stored_) stored_->attributes.Update(draft_ ? changes.WithoutMtime() : changes);
}

void OpenCell::Commit(const Target& target, Writer* writer) {
  Writer nobody;
  if (!writer) writer = last_writer_ ? last_writer_ : &nobody;
  if (writer->overtaken) {
    writer->wrote = false;
    Store(target, *writer, {.value = std::exchange(writer->overtaken, std::nullopt).value()});
    return;
  }
  if (!draft_) return;
  const bool append = appended_from_.has_value();
  try {
    Store(target, *writer, {.value = draft_->Finish(appended_from_.value_or(0)), .append = append});
  } catch (const Error& error) {
    for (Writer* other : writers_) {
      if (std::exchange(other->wrote, false)) other->failure = error;
    }
    throw;
  }
  writer->lasting |= append;
  draft_.reset();
  for (Writer* other : writers_) {
    writer->lasting |= other != writer && other->wrote;
    other->wrote = false;
    other->overtaken.reset();
  }
}

void OpenCell::KeepVersions() {
  for (Writer* writer : writers_) writer->lasting |= writer->version.has_value();
}

void OpenCell::Abandon(const Target& target, Writer& writer, const Error& cause) {
  writer.failure = cause;
  writer.wrote = false;
  writer.overtaken.reset();
  const auto other = std::ranges::find_if(writers_, [](const Writer* it) { return it->wrote && !it->overtaken; });
  if (other != writers_.end()) {
    last_writer_ = *other;
    return;
  }
  draft_.reset();
  if (!writer.version || writer.lasting || IsUnanswered(cause)) return;

  const Column& column = target.address.column;
  Mutation withdrawal{.row = target.address.row,
                      .conditions = {{column, Condition::Test::kNewestIs, {}, *writer.version}},
                      .operations = {DeleteVersion{column, *writer.version}}};
  // In a family that keeps one version, it has been pushed out.
  const auto view = target.database.Read(target.address.table);
  if (const auto& old = writer.displaced; old && view->Versions(target.address.row, column).size() == 1) {
    withdrawal.operations.emplace_back(Put{column, old->value, old->timestamp, old->ttl, old->attributes});
  }
  writer.version.reset();
  target.database.Mutate(target.address.table, withdrawal);
}

Draft& OpenCell::EditAs(const Target& target, Writer& writer) {
  if (!draft_) {
    draft_.emplace(ChunksFor(target), stored_ ? stored_->value.view() : ValueView());
    appended_from_ = target.timestamp ? std::nullopt : std::optional(draft_->size());
    if (stored_) attributes_ = stored_->attributes;
  }
  attributes_.mtime_ns.reset();
  edited_ = target.database.Now();
  last_writer_ = &writer;
  return *draft_;
}

void OpenCell::Store(const Target& target, Writer& writer, Put put, Mutation mutation) {
  put.column = target.address.column;
  put.timestamp = target.timestamp;
  put.attributes = attributes_;
  put.amends = writer.version;
  mutation.row = target.address.row;
  mutation.operations.emplace_back(std::move(put));
  MutationResult result = target.database.Mutate(target.address.table, mutation);
  stored_ = std::move(result.written);
  writer.lasting |= target.timestamp.has_value();
  if (std::exchange(writer.version, stored_.value().timestamp) != stored_.value().timestamp) {
    writer.displaced = std::move(result.previous);
  }
}

}  // namespace cellfs
