#pragma once

#include <ranges>

#include "store/model/mutation.h"

namespace cellfs {

// The column that the versions in the mutation's result are of, or null.
inline const Column* LastPutColumn(const Mutation& mutation) {
  for (const Operation& operation : std::views::reverse(mutation.operations)) {
    if (const auto* put = std::get_if<Put>(&operation)) return &put->column;
    if (const auto* add = std::get_if<Add>(&operation)) return &add->column;
  }
  return nullptr;
}

}  // namespace cellfs
