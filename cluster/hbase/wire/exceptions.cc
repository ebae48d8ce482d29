#include "cluster/hbase/wire/exceptions.h"

#include <algorithm>
#include <array>

#include "cluster/hbase/wire/fields.h"
#include "cluster/hbase/wire/message.h"

namespace cellfs::hbase {
namespace {

struct Meaning {
  std::string_view name;
  Fault fault;
  std::string_view text;  // That it must hold too.
};

// The first that fits counts.
constexpr auto kMeanings = std::to_array<Meaning>({
    {"AccessDeniedException", Fault::kDenied},
    {"CallDroppedException", Fault::kTryAgain},
    {"CallQueueTooBigException", Fault::kTryAgain},
    {"ConstraintException", Fault::kInvalid},
    {"DoNotRetryIOException", Fault::kReadOnly, "read only"},
    {"DoNotRetryIOException", Fault::kTooLarge, "exceeds limit"},
    {"DoNotRetryIOException", Fault::kIo},
    {"DoNotRetryRegionException", Fault::kBusy},
    {"FailedSanityCheckException", Fault::kInvalid},
    {"IllegalArgumentException", Fault::kInvalid},
    {"InvalidFamilyOperationException", Fault::kInvalid},
    {"LeaseException", Fault::kTryAgain},
    {"MasterNotRunningException", Fault::kMoved},
    {"MergeRegionException", Fault::kBusy},
    {"NamespaceExistException", Fault::kExists},
    {"NamespaceNotFoundException", Fault::kNotFound},
    {"NotServingRegionException", Fault::kMoved},
    {"OutOfOrderScannerNextException", Fault::kTryAgain},
    {"PleaseHoldException", Fault::kTryAgain},
    {"QuotaExceededException", Fault::kNoSpace},
    {"RegionMovedException", Fault::kMoved},
    {"RegionOpeningException", Fault::kTryAgain},
    {"RegionTooBusyException", Fault::kTryAgain},
    {"RowTooBigException", Fault::kTooLarge},
    {"RpcThrottlingException", Fault::kTryAgain},
    {"ScannerResetException", Fault::kTryAgain},
    {"ServerNotRunningYetException", Fault::kMoved},
    {"SpaceLimitingException", Fault::kNoSpace},
    {"TableExistsException", Fault::kExists},
    {"TableNotEnabledException", Fault::kBusy},
    {"TableNotFoundException", Fault::kNotFound},
    {"UnknownRegionException", Fault::kMoved},
    {"UnknownScannerException", Fault::kTryAgain},
    {"UnknownServiceException", Fault::kNotSupported},
    {"WrongRegionException", Fault::kMoved},
});

// Without the name of its class, and the stack trace.
std::string Gist(std::string_view text, std::string_view full_name) {
  constexpr size_t kLongest = 300;
  if (text.starts_with(full_name)) text.remove_prefix(full_name.size());
  if (text.starts_with(": ")) text.remove_prefix(2);
  std::string gist(text.substr(0, std::min(text.find('\n'), kLongest)));
  std::ranges::replace_if(gist, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
  return gist;
}

}  // namespace

NoSuchFamily::NoSuchFamily(std::string_view cause)
    : Error(Error(Fault::kNotFound, "{}", cause).WithRemedy("declare it with mkdir TABLE/@families/NAME")) {}

void ThrowException(std::string_view exception) {
  const Fields fields(exception);
  const std::string_view full_name = fields.Bytes(pb::Exception::kClass);
  const std::string name = Gist(full_name.substr(full_name.find_last_of(".$") + 1), {});
  const std::string gist = Gist(fields.Bytes(pb::Exception::kTrace), full_name);
  if (name == "NoSuchColumnFamilyException") throw NoSuchFamily(gist.substr(0, gist.find(" in region")));
  if (name == "AccessDeniedException" && gist.starts_with("Authentication is required")) {
    throw Error(Fault::kDenied, "this HBase requires Kerberos, and cellfs has only simple authentication");
  }
  const auto* const meaning = std::ranges::find_if(
      kMeanings, [&](const Meaning& it) { return it.name == name && gist.find(it.text) != std::string::npos; });
  // Any other may have come half way through the work.
  const Fault otherwise = fields.Number(pb::Exception::kDoNotRetry) != 0 ? Fault::kIo : Fault::kDisconnected;
  throw Error(meaning == kMeanings.end() ? otherwise : meaning->fault, "HBase says {}: {}", name, gist);
}

}  // namespace cellfs::hbase
