#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "store/format/file_name.h"
#include "store/io/disk.h"

namespace cellfs {

// Gives `print` a header and then a line for each entry of a log or store file, with tabs between the fields.
// Reports damage and goes on past it. Families go by number unless the store around the file can be read.
void DumpFile(const std::shared_ptr<Disk>& disk, const FileName& name, uint64_t size,
              const std::function<void(std::string_view)>& print, const std::function<void(std::string_view)>& report);

}  // namespace cellfs
