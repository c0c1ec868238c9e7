#include "gpu/formats/zip_archive.h"
#include "gpu/platform/whole_file.h"
#include "gpu/run/runner.h"
#include "gpu/serve/protocol.h"
#include "gpu/trace/trace_file.h"
#include "tests/harness/ptx_scenario.h"
#include "tests/harness/test_folder.h"

#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

namespace blockscope {
namespace {

[[noreturn]] void exitWithRefusalOf(const std::function<void()>& action) {
    std::uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t mostBytes = pages * getpagesize() + 256 * kMiB;
    const rlimit memory{mostBytes, mostBytes};
    const rlimit seconds{5, 5};
    try {
        if (setrlimit(RLIMIT_AS, &memory) == 0 && setrlimit(RLIMIT_CPU, &seconds) == 0)
            action();
    } catch (const Error& error) {
        std::fputs(error.what(), stderr);
        std::_Exit(2);
    }
    std::_Exit(0);
}

/// In a child that has 256 MiB more memory and 5 s of CPU time.
void expectQuickRefusal(const std::string& complaint, const std::function<void()>& action) {
    EXPECT_EXIT(exitWithRefusalOf(action), testing::ExitedWithCode(2), testing::HasSubstr(complaint));
}

/// Each # in `text` becomes the number of its copy, and each @ that of the next.
std::string numberedCopies(std::string_view text, int count) {
    std::string all;
    for (int number = 0; number < count; ++number)
        for (const char letter : text)
            if (letter == '#' || letter == '@')
                all += std::to_string(letter == '#' ? number : number + 1);
            else
                all += letter;
    return all;
}

void expectRunToBeRefused(const std::string& complaint, const PtxScenario& folder) {
    expectQuickRefusal(complaint, [&] {
        static_cast<void>(Runner().run({.target = folder.path(), .backend = Backend::Simulator}));
    });
}

TEST(Limits, AFileThatIsTooLargeIsNotRead) {
    const std::map<std::string, std::uint64_t> limits{{"scenario.toml", kMiB},    {"explanation.md", kMiB},
                                                      {"kernels.ptx", 64 * kMiB}, {"a.h", 64 * kMiB},
                                                      {"in.npy", 1025 * kMiB},    {"t.bstrace", 16 * kGiB}};
    for (const auto& [name, mostBytes] : limits) {
        const PtxScenario folder;
        if (name == "in.npy")
            folder.edit("name = \"in\"", "name = \"in\"\nfile = \"in.npy\"");
        const std::string path = folder.pathOf(name);
        std::ofstream(path, std::ios::app).close();
        std::filesystem::resize_file(path, mostBytes + 1);
        const std::string complaint = "one of its kind may have " + limitText(mostBytes);
        if (name == "t.bstrace")
            expectQuickRefusal(complaint, [&] { static_cast<void>(loadTrace(path)); });
        else
            expectRunToBeRefused(complaint, folder);
    }
}

TEST(Limits, AScenarioPastOneIsRefusedQuickly) {
    const std::string one = "shape = \"threads\"";
    const std::vector<std::array<std::string, 3>> cases{
        {"source", "x = " + std::string(500'000, '[') + "\nsource",
         "toml:1: the file is nested over 32 deep"},
        {"source", numberedCopies("a.", 400'000) + "source", "toml:1: the file is nested over 32 deep"},
        {"source", "x = [" + numberedCopies(",", 1'000'001) + "]\nsource", "over 1,000,000 values"},
        {"[[variant]]", numberedCopies("[[variant]]\n", 100), "'variant' must be a list of at most 100"},
        {"[[buffer]]", numberedCopies("[[buffer]]\n", 256), "'buffer' must be a list of at most 256"},
        {"\"in\", 2]", numberedCopies("1,", 4096) + "]", "'args' must be a list of at most 4,096"},
        {one, "shape = '" + std::string(100'000, '(') + "'", "cannot compute"},
        {one, "shape = [65536, 4097]", "buffer 'out' would be larger than 1 GiB"},
        {"[[setup]]",
         numberedCopies("[[buffer]]\nname = 'b#'\ntype = 'int8'\nshape = 1073741824\n", 4) + "[[setup]]",
         "with 'b3', the buffers would take over 4 GiB"},
        {"args = [\"in\"]", "args = ['in']\nrepeat = 100001", "which is not from 0 to 100,000"},
        {"[[setup]]",
         numberedCopies("[[setup]]\nkernel = 'ones'\ngrid = 1\nblock = 1\nrepeat = 100000\n", 2) +
             "[[setup]]",
         "over 200,000 launches"},
        {"grid = 1, block = \"threads\"", "grid = [65535, 65535], block = 2", "over 4 billion threads"}};
    for (const auto& [from, to, complaint] : cases) {
        const PtxScenario folder;
        folder.edit(from, to);
        expectRunToBeRefused(complaint, folder);
    }
}

TEST(Limits, PtxPastOneIsRefusedQuickly) {
    const std::vector<std::array<std::string, 3>> cases{
        {"", std::string(1'000'000, '{'), "braces are nested over 256 deep"},
        {"", "mov.b32 " + std::string(1'000'000, '('), "an operand is nested too deeply"},
        {"", numberedCopies(".loc 1 @ 1, function_name f, inlined_at 1 # 1\n", 20'000),
         "nested over 256 deep"},
        {".global .b8 big[4294967297];", "", "the variables take over 4 GiB"},
        {".global .b8 big[4294967296][4294967296];", "", "the array 'big' is too large"},
        {"", ".local .b8 big[524289];", "over 512 KB of local memory"},
        {numberedCopies(".func f#() { call f@; }", 2000) + ".func f2000() {}", "call f0;",
         "calls are nested over 256 deep"},
        {numberedCopies(".func f#() { call f@; call f@; }", 60) + ".func f60() {}", "call f0;",
         "over half a million calls"}};
    for (const auto& [before, body, complaint] : cases) {
        const PtxScenario folder;
        folder.write("scenario.toml", "source = 'kernels.ptx'\n[[variant]]\nid = 'v'\nrole = 'fix'\n"
                                      "launch = [{ kernel = 'k', grid = 1, block = 1 }]");
        std::ofstream(folder.pathOf("kernels.ptx")) << ".version 6.3\n.target sm_75\n"
                                                    << before << ".entry k() {" << body << "}";
        expectRunToBeRefused(complaint, folder);
    }
}

TEST(Limits, MoreEventsThanCanBeNumberedAreRefused) {
    expectQuickRefusal("--max-events 4000000001 is out of range", [] {
        static_cast<void>(Runner().run({.target = "lost-update", .maxEvents = 4'000'000'001}));
    });
}

void expectTraceToBeRefused(const std::string& complaint, std::span<const std::byte> archive) {
    expectQuickRefusal(complaint, [&] { static_cast<void>(traceFromBytes(archive)); });
}

TEST(Limits, ATraceIsNotUnpackedOnItsOwnWord) {
    constexpr std::size_t kUnpackedSizeOffset = 24;
    const std::string whole = readWholeFile(testFolder("fixtures") / "trace-v2-program.bstrace");
    const auto claiming = [&whole](std::uint32_t sizeBytes, std::size_t firstEntry, std::size_t lastEntry) {
        const auto original = std::as_bytes(std::span(whole));
        Bytes archive(original.begin(), original.end());
        for (std::size_t entry = 0, at = 0; entry <= lastEntry; ++entry) {
            at = whole.find("PK\x01\x02", at + 1);
            if (entry >= firstEntry)
                std::memcpy(&archive.at(at + kUnpackedSizeOffset), &sizeBytes, sizeof(sizeBytes));
        }
        return archive;
    };
    expectTraceToBeRefused("it unpacks to over 16 GiB", claiming(4'000'000'000, 0, 4));
    expectTraceToBeRefused("manifest.json is too large", claiming(2'000'000'000, 0, 0));
    // Deflate could give this much, but the manifest names less.
    expectTraceToBeRefused("events.npy is too large", claiming(1'000'000, 1, 1));
    expectTraceToBeRefused("buffer0_before.npy is too large", claiming(1'000'000, 2, 2));
}

TEST(Limits, AManifestPastOneIsRefusedQuickly) {
    const std::map<std::string, std::string> manifests{
        {"is nested over 16 deep", std::string(1'000'000, '[')},
        {"has an object with over 20,000 keys", "{" + numberedCopies("\"#\":0,", 200'000) + "\"\":0}"},
        {"has over 50,000,000 values", std::string("[").append(50'000'000, ',')}};
    for (const auto& [complaint, text] : manifests)
        expectTraceToBeRefused(
            complaint,
            writeZip(std::array{ZipEntry{"manifest.json", "", std::as_bytes(std::span(text))}}, false));
}

TEST(Limits, AMessagePastOneIsRefusedQuickly) {
    const auto causeFor = [](const std::string& line) {
        return std::get<protocol::Failed>(protocol::decodeClientLine(line)).cause;
    };
    EXPECT_EQ(causeFor(std::string(1'000'000, '[')), "bad request: the line is nested over 16 deep");
    EXPECT_EQ(causeFor(std::string(protocol::kLongestRequestBytes + 1, ' ')),
              "bad request: the line has over 256 MiB");
    const auto decode = [](const std::string& output) {
        protocol::Decoder decoder;
        decoder.feed(output);
        while (decoder.next()) {
        }
    };
    expectQuickRefusal("no hello came", [&] { decode(std::string(kMiB + 1, 'x')); });
    expectQuickRefusal("its trace has over 16 GiB", [&] {
        decode(protocol::encode(protocol::Hello{}) +
               R"({"type":"finished","id":1,"trace_bytes":17179869185})" + "\n");
    });
}

} // namespace
} // namespace blockscope
