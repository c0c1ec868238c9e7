#include "gpu/formats/npy.h"

#include "gpu/support/bytes.h"

#include "gpu/support/error.h"

#include <algorithm>
#include <charconv>
#include <optional>

namespace blockscope {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kNpyAlignment = 64;

/// The text of one value in the header, which is a Python dict: a string, a word, a tuple or a flat list.
std::string_view headerValue(std::string_view header, const std::string& key) {
    const std::size_t keyAt = header.find("'" + key + "':");
    const std::size_t begin =
        keyAt == header.npos ? keyAt : header.find_first_not_of(' ', keyAt + key.size() + 3);
    if (begin == header.npos)
        return {};
    const std::size_t bracket = std::string_view("'([").find(header[begin]);
    if (bracket == header.npos)
        return header.substr(begin, header.find_first_of(",} ", begin) - begin);
    const std::size_t end = header.find("')]"[bracket], begin + 1);
    return end == header.npos ? std::string_view() : header.substr(begin, end + 1 - begin);
}

std::optional<std::vector<std::uint64_t>> parseNpyShape(std::string_view tuple) {
    if (!tuple.starts_with('('))
        return std::nullopt;
    std::vector<std::uint64_t> shape;
    for (std::size_t at = 1; (at = tuple.find_first_not_of(", )", at)) != tuple.npos;) {
        const auto [end, problem] =
            std::from_chars(&tuple[at], tuple.data() + tuple.size(), shape.emplace_back());
        if (problem != std::errc())
            return std::nullopt;
        at = end - tuple.data();
    }
    return shape;
}

} // namespace

std::string npyHeader(const std::string& dtype, std::span<const std::uint64_t> shape) {
    std::string dict = "{'descr': " + dtype + ", 'fortran_order': False, 'shape': (";
    for (const std::uint64_t size : shape)
        dict += std::to_string(size) + ",";
    dict += "), }";
    const std::size_t unpadded = kNpyMagic.size() + 4 + dict.size() + 1;
    dict += std::string((kNpyAlignment - unpadded % kNpyAlignment) % kNpyAlignment, ' ') + "\n";
    const std::string versionAndLength{1, 0, static_cast<char>(dict.size() % 256),
                                       static_cast<char>(dict.size() / 256)};
    return std::string(kNpyMagic) + versionAndLength + dict;
}

NpyArray parseNpy(std::string_view file, const std::string& dtype, std::size_t itemBytes,
                  const std::string& where) {
    const auto refuse = [&](const std::string& problem) {
        return Error(where, problem,
                     "Write it with numpy.save(path, numpy.ascontiguousarray(x, " + dtype + ")).");
    };
    if (!file.starts_with(kNpyMagic) || file.size() < 12)
        throw refuse("this is no .npy file");
    const auto bytes = std::as_bytes(std::span(file));
    const bool isVersion1 = file[kNpyMagic.size()] == 1;
    const std::size_t headerAt = isVersion1 ? 10 : 12;
    const std::size_t headerBytes =
        isVersion1 ? readAs<std::uint16_t>(bytes, 8) : readAs<std::uint32_t>(bytes, 8);
    const std::string_view header = file.substr(headerAt, headerBytes);
    auto shape = parseNpyShape(headerValue(header, "shape"));
    if (header.size() < headerBytes || !shape)
        throw refuse("the .npy header is damaged");

    NpyArray array{std::string(headerValue(header, "descr")), std::move(*shape),
                   file.substr(headerAt + headerBytes)};
    if (array.dtype != dtype)
        throw refuse("the array holds " + array.dtype + ", not " + dtype);
    if (headerValue(header, "fortran_order") != "False")
        throw refuse("the array is in Fortran order");
    std::uint64_t sizeBytes = itemBytes;
    const auto overflows = [&sizeBytes](std::uint64_t size) {
        return __builtin_mul_overflow(sizeBytes, size, &sizeBytes);
    };
    if (std::ranges::any_of(array.shape, overflows) || sizeBytes != array.data.size())
        throw refuse("the array's data does not match its shape");
    return array;
}

} // namespace blockscope
