#include "fs/records/json_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <forward_list>
#include <vector>

#include "fs/records/field_text.h"
#include "fs/text/bytes.h"

namespace cellfs {
namespace {

namespace json = simdjson::ondemand;
using Kind = JsonItem::Kind;

constexpr int kMaxNesting = 128;

Error BadJson(std::string_view cause) { return {Fault::kInvalid, "bad JSON: {}", cause}; }

// simdjson checks only numbers that it converts, and would refuse those with too many digits for that.
bool IsJsonNumber(std::string_view text) {
  const auto take = [&](std::string_view any_of) {
    const bool found = !text.empty() && any_of.find(text.front()) != std::string_view::npos;
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const size_t size = text.size();
    while (!text.empty() && IsDigit(text.front())) text.remove_prefix(1);
    return text.size() < size;
  };
  take("-");
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return text.empty();
}

Kind KindOfWord(std::string_view word) {
  if (IsJsonNumber(word)) return Kind::kNumber;
  if (word == "null") return Kind::kNull;
  if (word == "true" || word == "false") return Kind::kBoolean;
  throw BadJson(fmt::format("{} is not a value", Quoted(word)));
}

std::string BytesOfBase64(std::string_view text) {
  auto bytes = DecodeBase64(text);
  if (!bytes) throw Error(Fault::kInvalid, "{} is not base64", Quoted(text));
  return std::move(*bytes);
}

}  // namespace

// simdjson's On-Demand interface keeps the text of numbers, but checks only what it visits. So this visits all.
class JsonParser::Walker {
 public:
  std::span<const JsonItem> Parse(std::string_view text) {
    items_.clear();
    decoded_.clear();
    padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    try {
      document_ = parser_.iterate(padded_.data(), text.size(), padded_.size());
      VisitItems(document_.get_value(), 1, [&](const JsonItem& item) { items_.push_back(item); });
      if (document_.current_location().error() == simdjson::SUCCESS) throw BadJson("more text follows the object");
    } catch (const simdjson::simdjson_error& error) {
      throw BadJson(error.what());
    }
    if (Trim(text).starts_with('{')) RefuseRepeatedNames();
    return items_;
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): kMaxNesting bounds it.
  template <typename Visitor>
  void VisitItems(json::value container, int depth, const Visitor& visit) {
    if (depth > kMaxNesting) throw BadJson(fmt::format("it nests more than {} deep", kMaxNesting));
    if (container.type() == json::json_type::array) {
      for (json::value element : container.get_array()) visit(ItemOf({}, element, depth));
      return;
    }
    for (json::field member : container.get_object()) {
      const std::string_view name = member.unescaped_key();
      visit(ItemOf(name, member.value(), depth));
    }
  }

  JsonItem ItemOf(std::string_view name, json::value value, int depth) {
    const std::string_view token = value.raw_json_token();
    if (token.starts_with('"')) return {name, Kind::kBytes, value.get_string()};
    if (!token.starts_with('{') && !token.starts_with('[')) return {name, KindOfWord(Trim(token)), Trim(token)};

    size_t count = 0;
    JsonItem last;
    VisitItems(value, depth + 1, [&](const JsonItem& item) {
      ++count;
      last = item;
    });
    if (depth == 1 && count == 1 && last.name == "base64" && last.kind == Kind::kBytes) {
      return {name, Kind::kBytes, decoded_.emplace_front(BytesOfBase64(last.text))};
    }
    const char* end = document_.current_location();
    return {name, token.starts_with('{') ? Kind::kObject : Kind::kList, Trim({token.begin(), end})};
  }
  // NOLINTEND(misc-no-recursion)

  void RefuseRepeatedNames() {
    names_.clear();
    for (const JsonItem& item : items_) names_.push_back(item.name);
    std::ranges::sort(names_);
    if (const auto repeated = std::ranges::adjacent_find(names_); repeated != names_.end()) {
      throw Error(Fault::kInvalid, "the member {} is repeated", Quoted(*repeated));
    }
  }

  json::parser parser_;
  json::document document_;
  std::string padded_;
  std::vector<JsonItem> items_;
  std::vector<std::string_view> names_;
  std::forward_list<std::string> decoded_;
};

JsonParser::JsonParser() : walker_(std::make_unique<Walker>()) {}
JsonParser::~JsonParser() = default;

std::span<const JsonItem> JsonParser::Parse(std::string_view text) { return walker_->Parse(text); }

Duration JsonItem::Ttl() const {
  const Duration ttl = ParseDuration(text);
  if (ttl == Duration::zero()) throw IsNot("longer than zero");
  return ttl;
}

Error JsonItem::IsNot(std::string_view expected) const {
  return {Fault::kInvalid, "{} must be {}, not {}", name.empty() ? "each element" : Quoted(name), expected,
          Quoted(text)};
}

Error JsonItem::IsUnknown() const { return {Fault::kInvalid, "the member {} is unknown", Quoted(name)}; }

std::string_view JsonItem::Expect(Kind expected, std::string_view described) const {
  if (kind != expected) throw IsNot(described);
  return text;
}

const JsonItem* FindItem(std::span<const JsonItem> items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &JsonItem::name);
  return found == items.end() ? nullptr : &*found;
}

const JsonItem& RequiredItem(std::span<const JsonItem> items, std::string_view name) {
  const JsonItem* item = FindItem(items, name);
  if (item == nullptr) throw Error(Fault::kInvalid, "the member {} is missing", Quoted(name));
  return *item;
}

std::string_view DecodeColumnName(std::string_view name, std::string& storage) {
  if (!name.starts_with(kBase64ColumnStart)) return name;
  storage = BytesOfBase64(name.substr(kBase64ColumnStart.size()));
  return storage;
}

Column ParseJsonColumn(std::string_view name) {
  std::string storage;
  const std::string_view column = DecodeColumnName(name, storage);
  const size_t colon = column.find(':');
  if (colon == std::string_view::npos || colon == 0) {
    throw Error(Fault::kInvalid, "the column {} is not FAMILY:QUALIFIER", Quoted(column));
  }
  return {std::string(column.substr(0, colon)), std::string(column.substr(colon + 1))};
}

}  // namespace cellfs
