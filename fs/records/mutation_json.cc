#include "fs/records/mutation_json.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "fs/records/field_text.h"
#include "fs/records/json_parser.h"
#include "fs/records/record.h"

namespace cellfs {
namespace {

constexpr std::string_view kExample =
    R"(write an object such as {"row":"job7","if":{"q:owner":null},"put":{"q:owner":"w3"}})";
constexpr auto kMembers =
    std::to_array<std::string_view>({"row", "if", "put", "delete", "add", "add64", "append", "ts", "ttl"});

class MutationBuilder {
 public:
  MutationBuilder(std::span<const JsonItem> members, JsonParser& parser, const Attributes& for_new_cells)
      : members_(members), parser_(parser), for_new_cells_(for_new_cells) {}

  // JSON gives members no order, so the operations have a fixed one.
  Mutation Build() && {
    for (const JsonItem& member : members_) {
      if (std::ranges::count(kMembers, member.name) == 0) {
        throw member.IsUnknown().WithRemedy("use row, if, delete, put, append, add, add64, ts and ttl");
      }
    }
    mutation_.row = RequiredItem(members_, "row").Key();
    CheckRowKey(mutation_.row);
    if (const JsonItem* timestamp = FindItem(members_, "ts")) {
      timestamp_ = timestamp->Whole<Timestamp>();
      CheckTimestamp(*timestamp_);
    }
    if (const JsonItem* ttl = FindItem(members_, "ttl")) ttl_ = ttl->Ttl();

    for (const JsonItem& item : ItemsOf("if")) AddCondition(item);
    if (const JsonItem* list = FindItem(members_, "delete")) {
      for (const JsonItem& item : parser_.Parse(list->List())) AddDelete(item.Bytes());
    }
    for (const JsonItem& item : ItemsOf("put")) AddPut(item, false);
    for (const JsonItem& item : ItemsOf("append")) AddPut(item, true);
    for (const JsonItem& item : ItemsOf("add")) AddCounter(item, CounterFormat::kDecimal);
    for (const JsonItem& item : ItemsOf("add64")) AddCounter(item, CounterFormat::kBigEndian64);
    return std::move(mutation_);
  }

 private:
  std::span<const JsonItem> ItemsOf(std::string_view name) {
    const JsonItem* member = FindItem(members_, name);
    return member == nullptr ? std::span<const JsonItem>() : parser_.Parse(member->Object());
  }

  void AddCondition(const JsonItem& item) {
    Condition condition{.column = ParseJsonColumn(item.name), .test = Condition::Test::kEquals};
    if (item.kind != JsonItem::Kind::kNull) condition.value = item.text;
    mutation_.conditions.push_back(std::move(condition));
  }

  void AddDelete(std::string_view name) {
    const Timestamp up_to = timestamp_.value_or(kEndOfTime);
    if (name.find(':') == std::string_view::npos) {
      mutation_.operations.emplace_back(DeleteFamily{std::string(name), up_to});
    } else {
      mutation_.operations.emplace_back(DeleteColumn{ParseJsonColumn(name), up_to});
    }
  }

  void AddPut(const JsonItem& item, bool append) {
    if (item.kind == JsonItem::Kind::kNull) throw item.IsNot("a value").WithRemedy(R"(remove a cell with "delete")");
    mutation_.operations.emplace_back(Put{.column = ParseJsonColumn(item.name),
                                          .value = Value::Of(std::string(item.text)),
                                          .timestamp = timestamp_,
                                          .ttl = ttl_,
                                          .attributes = for_new_cells_,
                                          .append = append});
  }

  void AddCounter(const JsonItem& item, CounterFormat format) {
    mutation_.operations.emplace_back(
        Add{ParseJsonColumn(item.name), item.Whole<int64_t>(), format, ttl_, for_new_cells_});
  }

  std::span<const JsonItem> members_;
  JsonParser& parser_;
  const Attributes& for_new_cells_;
  std::optional<Timestamp> timestamp_;
  std::optional<Duration> ttl_;
  Mutation mutation_;
};

}  // namespace

// Finds where an object ends, and looks at each byte once. The parser checks all else.
class ObjectFramer {
 public:
  // How many of these next bytes complete the object, if they do.
  std::optional<size_t> Scan(std::string_view bytes) {
    for (size_t at = 0; at < bytes.size(); ++at) {
      const char byte = bytes[at];
      if (in_string_) {
        if (byte == '\n') throw Error(Fault::kInvalid, "bad JSON: a line ends inside a string");
        in_string_ = escaped_ || byte != '"';
        escaped_ = !escaped_ && byte == '\\';
      } else if (depth_ == 0 && byte != '{') {
        if (Trim({&byte, 1}).empty()) continue;
        throw Error(Fault::kInvalid, "{} is not a JSON object", Quoted(Trim(bytes))).WithRemedy(std::string(kExample));
      } else if (byte == '"') {
        in_string_ = true;
      } else if (byte == '{') {
        ++depth_;
      } else if (byte == '}' && --depth_ == 0) {
        return at + 1;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool in_object() const { return depth_ > 0; }

 private:
  size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

struct MutationReader::State {
  Attributes for_new_cells;
  std::string buffer;
  size_t start = 0;    // Of the next object.
  size_t scanned = 0;  // By the framer.
  ObjectFramer framer;
  JsonParser outer;
  JsonParser inner;

  std::optional<Mutation> Next() {
    const auto size = framer.Scan(std::string_view(buffer).substr(scanned));
    scanned = size ? scanned + *size : buffer.size();
    if (scanned - start > kMaxRecordSize) {
      throw Error(Fault::kTooLarge, "a mutation is past the limit of {}", FormatSize(kMaxRecordSize));
    }
    if (!size) {
      buffer.erase(0, framer.in_object() ? start : scanned);
      start = 0;
      scanned = buffer.size();
      return std::nullopt;
    }
    const std::string_view text = std::string_view(buffer).substr(start, scanned - start);
    start = scanned;
    return MutationBuilder(outer.Parse(text), inner, for_new_cells).Build();
  }
};

MutationReader::MutationReader(Attributes for_new_cells) : state_(std::make_unique<State>()) {
  state_->for_new_cells = for_new_cells;
}

MutationReader::~MutationReader() = default;

void MutationReader::Feed(std::string_view bytes) { state_->buffer += bytes; }

std::optional<Mutation> MutationReader::Next() {
  try {
    return state_->Next();
  } catch (const Error&) {
    Reset();
    throw;
  }
}

bool MutationReader::HasPartial() const {
  return state_->framer.in_object() || !Trim(std::string_view(state_->buffer).substr(state_->start)).empty();
}

void MutationReader::Reset() {
  state_->buffer.clear();
  state_->start = 0;
  state_->scanned = 0;
  state_->framer = {};
}

std::vector<Column> CountersOf(const Mutation& mutation) {
  std::vector<Column> counters;
  for (const Operation& operation : mutation.operations) {
    if (const auto* add = std::get_if<Add>(&operation)) counters.push_back(add->column);
  }
  return counters;
}

std::string ResultLine(const std::vector<Column>& counters, const MutationResult& result) {
  std::string line = fmt::format(R"({{"ok":true,"commit":{},"values":{{)", result.commit);
  for (size_t index = 0; index < counters.size(); ++index) {
    if (index > 0) line += ',';
    AppendJsonColumnName(line, counters[index].family, counters[index].qualifier);
    line += fmt::format(":{}", result.counters.at(index));
  }
  return line + "}}\n";
}

std::string ResultLine(const Error& error) {
  const int code = static_cast<int>(error.fault());
  const char* name = strerrorname_np(code);
  std::string line = fmt::format(R"({{"ok":false,"error":"{}","errno":{},"cause":)", name != nullptr ? name : "", code);
  AppendJsonBytes(line, error.what());
  if (!error.remedy().empty()) {
    line += R"(,"remedy":)";
    AppendJsonBytes(line, error.remedy());
  }
  return line + "}\n";
}

}  // namespace cellfs
