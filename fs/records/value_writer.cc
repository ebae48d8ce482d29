#include "fs/records/value_writer.h"

#include <algorithm>

#include "fs/records/field_text.h"
#include "fs/text/bytes.h"

namespace cellfs {
namespace {

// A multiple of three, so that base64 pads only the last piece.
constexpr uint64_t kPieceSize = 3 << 15;
constexpr uint64_t kLongestCharacter = 4;

void AppendAsIs(std::string& out, std::string_view bytes) { out += bytes; }

}  // namespace

void AppendField(std::string& out, std::string_view bytes, FieldSyntax syntax) {
  switch (syntax) {
    case FieldSyntax::kCsv:
      AppendCsvField(out, bytes);
      break;
    case FieldSyntax::kTsv:
      AppendTsvField(out, bytes);
      break;
    case FieldSyntax::kJson:
      AppendJsonBytes(out, bytes);
      break;
  }
}

void ValueWriter::StartPart(std::string& out, ValueView value, uint64_t begin, uint64_t end, FieldSyntax syntax,
                            std::string_view then) {
  value_ = value;
  offset_ = begin;
  end_ = end;
  then_ = then;
  if (end - begin <= kPieceSize) {
    AppendField(out, Read(begin, end - begin), syntax);
    out += then;
    offset_ = end;
  } else if (syntax == FieldSyntax::kCsv) {
    Open(out, NeedsFormulaGuard(ReadText(begin)) ? "\"'" : "\"", AppendCsvQuotedPart, "\"");
  } else if (syntax == FieldSyntax::kTsv) {
    std::string ends(Read(begin, kTsvEscapeStart.size()));
    ends += Read(end - 1, 1);
    if (LooksQuotedInTsv(ends) || !AllText(IsPrintable)) {
      Open(out, kTsvEscapeStart, AppendTsvEscapedPart, "'");
    } else {
      Open(out, "", AppendAsIs, "");
    }
  } else if (AllText(IsUtf8)) {
    Open(out, "\"", AppendJsonStringPart, "\"");
  } else {
    Open(out, kJsonBase64Start, AppendBase64, "\"}");
  }
}

void ValueWriter::Continue(std::string& out) {
  const std::string_view piece = encoder_ == AppendBase64 ? Read(offset_, kPieceSize) : ReadText(offset_);
  encoder_(out, piece);
  offset_ += piece.size();
  if (busy()) return;
  out += closing_;
  out += then_;
}

std::string_view ValueWriter::Read(uint64_t offset, uint64_t size) {
  buffer_.resize(std::min(size, end_ - offset));
  return {buffer_.data(), value_.Read(offset, buffer_)};
}

std::string_view ValueWriter::ReadText(uint64_t offset) {
  const std::string_view bytes = Read(offset, kPieceSize + kLongestCharacter - 1);
  size_t size = kPieceSize;
  while (size < bytes.size() && IsUtf8Continuation(bytes[size])) ++size;
  return bytes.substr(0, size);
}

bool ValueWriter::AllText(bool (*test)(std::string_view)) {
  for (uint64_t offset = offset_; offset < end_;) {
    const std::string_view piece = ReadText(offset);
    if (!test(piece)) return false;
    offset += piece.size();
  }
  return true;
}

void ValueWriter::Open(std::string& out, std::string_view opening, Encoder encoder, std::string_view closing) {
  out += opening;
  encoder_ = encoder;
  closing_ = closing;
}

}  // namespace cellfs
