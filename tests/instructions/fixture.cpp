#include "tests/instructions/fixture.h"

#include "gpu/formats/zip_archive.h"
#include "gpu/platform/whole_file.h"

#include <sstream>

namespace blockscope::instructions {
namespace {

constexpr std::uint64_t kMostUnpackedBytes = std::uint64_t{64} << 20;

/// FNV-1a, over everything that decides a form's outputs.
std::uint64_t keyOf(const Form& form) {
    std::uint64_t hash = 0xcbf29ce484222325;
    const auto mix = [&](std::uint64_t value) { hash = (hash ^ value) * 0x100000001b3; };
    for (const char c : form.name + form.code)
        mix(static_cast<unsigned char>(c));
    for (const Domain result : form.results)
        mix(bitsOf(result));
    for (std::size_t position = 0; position < form.inputs.size(); ++position)
        for (const std::uint64_t value : form.column(position).values()) {
            mix(value & 0xffffffff);
            mix(value >> 32);
        }
    return hash;
}

/// Byte 0 of every case comes first, then byte 1, and so on: like bytes side by side compress well.
template <typename Visit>
void forEachStoredByte(const Form& form, Visit visit) {
    for (std::size_t result = 0; result < form.results.size(); ++result)
        for (unsigned shift = 0; shift < bitsOf(form.results[result]); shift += 8)
            for (std::size_t index = 0; index < kCases; ++index)
                visit(result * kCases + index, shift);
}

} // namespace

void writeFixture(const std::filesystem::path& path, const Fixture& fixture) {
    std::ostringstream index;
    std::string values;
    for (const Form& form : allForms()) {
        const Outputs& outputs = fixture.outputs.at(form.name);
        index << keyOf(form) << ' ' << values.size() << ' ' << form.name << '\n';
        forEachStoredByte(
            form, [&](std::size_t i, unsigned shift) { values += static_cast<char>(outputs[i] >> shift); });
    }
    const std::vector<ZipEntry> entries{
        {"card.txt", fixture.card}, {"index.txt", index.str()}, {"outputs.bin", values}};
    const Bytes zip = writeZip(entries, true);
    writeWholeFile(path, {reinterpret_cast<const char*>(zip.data()), zip.size()});
}

Fixture readFixture(const std::filesystem::path& path) {
    const std::string file = readWholeFile(path);
    ZipReader zip(std::as_bytes(std::span(file)), kMostUnpackedBytes);
    std::map<std::uint64_t, std::size_t> offsets;
    std::istringstream index(zip.read("index.txt"));
    std::string name;
    for (std::uint64_t key = 0, offset = 0; index >> key >> offset && std::getline(index, name);)
        offsets[key] = offset;

    Fixture fixture{.card = zip.read("card.txt")};
    const std::string values = zip.read("outputs.bin");
    for (const Form& form : allForms()) {
        const auto found = offsets.find(keyOf(form));
        if (found == offsets.end())
            continue;
        Outputs& outputs = fixture.outputs[form.name];
        outputs.resize(form.results.size() * kCases);
        forEachStoredByte(form, [&, next = found->second](std::size_t i, unsigned shift) mutable {
            outputs[i] |= std::uint64_t{static_cast<unsigned char>(values.at(next++))} << shift;
        });
    }
    return fixture;
}

} // namespace blockscope::instructions
