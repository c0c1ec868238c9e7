#include "gpu/platform/streamed_file.h"

#include "tests/harness/full_disk.h"
#include "tests/harness/temporary_folder.h"

#include <fcntl.h>
#include <unistd.h>

namespace blockscope {
namespace {

using testing::ElementsAre;

TEST(StreamedFileOnDisk, FollowsALinkAndKeepsThePermissions) {
    namespace fs = std::filesystem;
    const TemporaryFolder folder;
    folder.write("real", "old");
    fs::permissions(folder.pathOf("real"), fs::perms::owner_all);
    fs::create_symlink("real", folder.pathOf("link"));
    folder.write("link", "new");
    EXPECT_EQ(readWholeFile(folder.pathOf("real")), "new");
    EXPECT_EQ(fs::status(folder.pathOf("real")).permissions(), fs::perms::owner_all);
    EXPECT_THAT(everythingIn(folder.path()), ElementsAre("link", "real"));
}

TEST(StreamedFileOnDisk, HasNoNameUntilItIsWholeSoAKillLeavesNothing) {
    const TemporaryFolder folder;
    const int probe = open(folder.path().c_str(), O_TMPFILE | O_WRONLY, S_IRWXU);
    if (probe < 0)
        GTEST_SKIP() << "This file system has no files without a name.";
    close(probe);
    folder.write("old", "precious");
    StreamedFile file(folder.pathOf("old"));
    file.write(std::string(1 << 20, 'x'));
    EXPECT_THAT(everythingIn(folder.path()), ElementsAre("old"));
    EXPECT_EQ(readWholeFile(folder.pathOf("old")), "precious");
    file.finish();
    EXPECT_EQ(readWholeFile(folder.pathOf("old")).size(), 1 << 20);
}

} // namespace
} // namespace blockscope
