#include "cluster/client/remote_source.h"

namespace cellfs {

region_call::Source RemoteSource::For(const RowRange& rows) const {
  region_call::Source source = source_;
  const std::lock_guard lock(mutex_);
  for (const auto& [pinned, time] : pins_) {
    if (Overlap(pinned, rows)) source.pinned = std::max(source.pinned.value_or(0), time);
  }
  return source;
}

void RemoteSource::Pin(const RowRange& rows, Timestamp time) {
  if (!std::holds_alternative<Present>(source_.moment) || For(rows).pinned) return;
  const std::lock_guard lock(mutex_);
  pins_.emplace_back(rows, time);
}

void RemoteSource::PinTogether(const RowRange& rows) {
  if (!std::holds_alternative<Present>(source_.moment) || For(rows).pinned) return;
  Timestamp time = 0;
  router_->AtEachPart(table(), rows, [&](const Address& server, const RowRange& part) {
    time = std::max(time, router_->Ask(server, region_call::Describe{source_, part}).time);
  });
  Pin(rows, time);
}

ScanSpec WithRows(ScanSpec spec, const RowRange& rows) {
  spec.start = rows.start;
  spec.stop = rows.stop.empty() ? std::nullopt : std::optional(rows.stop);
  return spec;
}

}  // namespace cellfs
