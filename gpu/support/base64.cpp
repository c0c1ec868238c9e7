#include "gpu/support/base64.h"

#include <openssl/evp.h>

namespace blockscope {
namespace {

/// `coder` writes `mostBytes` and a NUL at most. Its count is negative for bad input.
std::string codedBy(int (*coder)(unsigned char*, const unsigned char*, int), std::string_view input,
                    std::size_t mostBytes) {
    std::string output(mostBytes, '\0');
    const int count =
        coder(reinterpret_cast<unsigned char*>(output.data()),
              reinterpret_cast<const unsigned char*>(input.data()), static_cast<int>(input.size()));
    output.resize(std::max(count, 0));
    return output;
}

} // namespace

std::string toBase64(std::string_view bytes) {
    return codedBy(EVP_EncodeBlock, bytes, (bytes.size() + 2) / 3 * 4);
}

std::optional<std::string> fromBase64(std::string_view text) {
    // OpenSSL decodes padding as zeros, and lets it stand anywhere.
    std::string bytes = codedBy(EVP_DecodeBlock, text, text.size() / 4 * 3);
    bytes.resize(bytes.size() - std::min<std::size_t>(bytes.size(), text.ends_with("==")  ? 2
                                                                    : text.ends_with('=') ? 1
                                                                                          : 0));
    return toBase64(bytes) == text ? std::optional(std::move(bytes)) : std::nullopt;
}

} // namespace blockscope
