#include "gpu/compile/compiler.h"

#include "gpu/compile/disk_cache.h"
#include "gpu/compile/standard_headers.h"
#include "tests/harness/refusal.h"
#include "tests/harness/temporary_folder.h"

#include <set>

namespace blockscope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CachedText : public testing::Test {
protected:
    CachedText() {
        if (const char* folder = std::getenv("XDG_CACHE_HOME"))
            m_earlier = folder;
        setenv("XDG_CACHE_HOME", m_home.path().c_str(), 1);
    }
    // An empty value counts as none.
    ~CachedText() override { setenv("XDG_CACHE_HOME", m_earlier.c_str(), 1); }

    [[nodiscard]] const TemporaryFolder& home() const { return m_home; }

private:
    TemporaryFolder m_home;
    std::string m_earlier;
};

class Compiler : public CachedText {
protected:
    void SetUp() override {
        if (!compilerStatus().available)
            GTEST_SKIP() << "NVRTC was not found";
    }
};

TEST_F(CachedText, MakesAnEntryOnceAndAgainIfItIsDamaged) {
    EXPECT_EQ(DiskCache::ofUser().text("x", [] { return "first"; }), "first");
    EXPECT_EQ(DiskCache::ofUser().text("x", [] { return "second"; }), "first");
    std::filesystem::resize_file(cacheFolder() / "programs/x",
                                 std::filesystem::file_size(cacheFolder() / "programs/x") - 1);
    EXPECT_EQ(DiskCache::ofUser().text("x", [] { return "third"; }), "third");
}

TEST_F(CachedText, WorksOnWhenItCannotBeWritten) {
    home().write("blockscope", "a file where the folder should be");
    EXPECT_EQ(DiskCache::ofUser().text("x", [] { return "first"; }), "first");
    EXPECT_EQ(DiskCache::ofUser().text("x", [] { return "second"; }), "second");
}

TEST(CompileFingerprint, CoversSourceNameBuildAndHeaders) {
    const std::array headers{SourceFile{"h.h", ""}};
    const std::set<std::string> prints{compileFingerprint({"a.cu", "x"}, Build::Optimized),
                                       compileFingerprint({"a.cu", "y"}, Build::Optimized),
                                       compileFingerprint({"b.cu", "x"}, Build::Optimized),
                                       compileFingerprint({"a.cu", "x"}, Build::AsWritten),
                                       compileFingerprint({"a.cu", "x"}, Build::Optimized, headers)};
    EXPECT_EQ(prints.size(), 5);
}

TEST_F(Compiler, OnlyTheAsWrittenBuildKeepsAForwardedLoad) {
    const SourceFile source{"k.cu", "__global__ void k(int* a) {\n a[0] = 1;\n a[1] = a[0];\n}"};
    EXPECT_THAT(compileToPtx(source, Build::Optimized),
                AllOf(HasSubstr(".loc 1 3 "), Not(HasSubstr("ld.global"))));
    EXPECT_THAT(compileToPtx(source, Build::AsWritten),
                AllOf(HasSubstr("ld.u32"), Not(HasSubstr(".section"))));
}

TEST_F(Compiler, SeesAChangedHeader) {
    const SourceFile source{"k.cu", "#include \"n.h\"\n__global__ void k(int* a) { put(a); }"};
    for (const std::string number : {"1234", "5678"}) {
        const std::array headers{SourceFile{"n.h", "__device__ void put(int* a) { *a = " + number + "; }"}};
        EXPECT_THAT(compileToPtx(source, Build::Optimized, headers),
                    AllOf(HasSubstr(number), HasSubstr("\"n.h\"")));
    }
}

TEST_F(Compiler, FindsTheToolkitsHeadersAndLeavesNoPathOfThem) {
    if (compilerStatus().includeFolder.empty())
        GTEST_SKIP() << "the toolkit's headers were not found";
    const SourceFile source{"k.cu", "#include <cuda/atomic>\n__global__ void k(int* a) {\n"
                                    "cuda::atomic_ref<int>(*a).store(1, cuda::memory_order_release);\n}"};
    EXPECT_THAT(compileToPtx(source, Build::Optimized),
                AllOf(HasSubstr("st.release"), Not(HasSubstr("include/"))));
}

TEST_F(Compiler, TakesTheCommonHeadersOfTheCLibrary) {
    std::string includes;
    for (const SourceFile& header : standardHeaders())
        includes += "#include <" + header.name + ">\n";
    const std::string kernel = R"(
        static_assert(INT_MAX == ~0U >> 1 && UINT64_MAX + 1 == 0 && sizeof(std::int16_t) == 2);
        static_assert(1 + FLT_EPSILON > 1 && 1 + FLT_EPSILON / 2 == 1);
        __global__ void k(float* a) { a[0] = std::sqrt(16.0F); a[1] = FLT_MAX; })";
    std::vector<std::string> sources{includes + kernel};
    if (!compilerStatus().includeFolder.empty())
        sources.insert(sources.end(), {includes + "#include <cuda/std/limits>\n" + kernel,
                                       "#include <cuda/atomic>\n" + includes + kernel});
    for (const std::string& source : sources)
        EXPECT_THAT(compileToPtx({"k.cu", source}, Build::Optimized),
                    AllOf(HasSubstr(std::to_string(0x40800000)), HasSubstr(std::to_string(0x7f7fffff))));
}

TEST_F(Compiler, KnowsWhatNvccKnowsWithoutAnInclude) {
    const SourceFile source{"k.cu", "__global__ void k(float* a, int* b) { *a = INFINITY; *b = INT_MAX; }"};
    EXPECT_THAT(
        compileToPtx(source, Build::Optimized),
        AllOf(HasSubstr(std::to_string(0x7f800000)), HasSubstr("2147483647"), HasSubstr(".loc 1 1 ")));
}

TEST_F(Compiler, NamesTheLineOfAnError) {
    const SourceFile source{"my kernel.cu", "__global__ void k() {\n nothing = 1;\n}"};
    EXPECT_THAT(refusalOf([&] { (void)compileToPtx(source, Build::Optimized); }),
                AllOf(HasSubstr("my kernel.cu(2)"), HasSubstr("nothing"), Not(HasSubstr("/dev/null"))));
}

} // namespace
} // namespace blockscope
