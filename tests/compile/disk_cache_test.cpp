#include "gpu/compile/disk_cache.h"

#include "gpu/compile/included_files.h"
#include "tests/harness/temporary_folder.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

namespace fs = std::filesystem;

/// lab.cu includes size.h, which was found in second/, and the system's sys/types.h.
class ProgramCaching : public testing::Test {
protected:
    ProgramCaching() {
        for (const char* name : {"first", "second", "system/sys"})
            fs::create_directories(folder.pathOf(name));
        folder.write("lab.cu", "#include \"size.h\"\n#if __has_include(\"extra.h\")\n#endif\n");
        folder.write("second/size.h", "4");
        folder.write("system/sys/types.h", "");
    }

    std::optional<fs::path> store(const DiskCache& into, const std::string& key = "key") {
        folder.write("built", std::string(10'000, 'x'));
        fs::permissions(folder.pathOf("built"), fs::perms::owner_all);
        BuildInputs inputs;
        for (const char* name : {"lab.cu", "second/size.h"})
            inputs.userFiles.push_back({folder.pathOf(name), readWholeFile(folder.pathOf(name))});
        inputs.watchedPaths =
            pathsToWatch(inputs.userFiles, {folder.pathOf("system/sys/types.h")},
                         {.includeFolders = {folder.pathOf("first"), folder.pathOf("second")},
                          .libraryFolders = {folder.pathOf("first")},
                          .libraries = {"own"}});
        return into.store(key, inputs, folder.pathOf("built"));
    }

    TemporaryFolder folder;
    DiskCache cache{folder.pathOf("cache")};
};

TEST_F(ProgramCaching, SavingTheSameTextOrAnotherFileStillHits) {
    const auto stored = store(cache);
    folder.write("second/size.h", "4");
    folder.write("notes.txt", "");
    const CachedProgram found = cache.find("key").value_or(CachedProgram());
    EXPECT_EQ(found.executable, stored);
    EXPECT_THAT(found.userFiles, testing::SizeIs(2));
    EXPECT_FALSE(cache.find("other"));
}

TEST_F(ProgramCaching, AChangedOrNewlyShadowingFileMisses) {
    for (const char* name : {"second/size.h", "first/size.h", "size.h", "extra.h", "first/sys/types.h",
                             "system/sys/types.h", "first/libown.a"}) {
        store(cache);
        ASSERT_TRUE(cache.find("key"));
        folder.write(name, "5");
        EXPECT_FALSE(cache.find("key")) << name;
    }
}

TEST_F(ProgramCaching, ALostHeaderOrADamagedEntryMisses) {
    fs::resize_file(store(cache).value_or(""), 5);
    EXPECT_FALSE(cache.find("key"));
    store(cache);
    fs::resize_file(folder.pathOf("cache/key.inputs"), 100);
    EXPECT_FALSE(cache.find("key"));
    store(cache);
    fs::remove(folder.pathOf("second/size.h"));
    EXPECT_FALSE(cache.find("key"));
}

TEST_F(ProgramCaching, WhatWasUsedLongestAgoMakesRoom) {
    const DiskCache small(folder.pathOf("small"), 28'000);
    store(small, "used");
    store(small, "idle");
    for (const auto& entry : fs::directory_iterator(folder.pathOf("small")))
        fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(1));
    EXPECT_TRUE(small.find("used"));
    store(small, "new");
    EXPECT_FALSE(small.find("idle"));
    EXPECT_TRUE(small.find("used"));
    EXPECT_TRUE(small.find("new"));
}

} // namespace
} // namespace blockscope
