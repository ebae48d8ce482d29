#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/error.h"
#include "store/model/mutation.h"

namespace cellfs {

// Reads mutations from a stream of JSON objects, in linear time however the stream is split.
class MutationReader {
 public:
  explicit MutationReader(Attributes for_new_cells);
  ~MutationReader();

  void Feed(std::string_view bytes);
  // The next object that is complete. If it is no mutation, this throws its cause and drops all that was fed.
  std::optional<Mutation> Next();
  // Whether anything but white space was fed and not yet returned.
  [[nodiscard]] bool HasPartial() const;
  void Reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The column of each Add, in the order of MutationResult::counters.
std::vector<Column> CountersOf(const Mutation& mutation);

// Each is one line of JSON.
std::string ResultLine(const std::vector<Column>& counters, const MutationResult& result);
std::string ResultLine(const Error& error);

}  // namespace cellfs
