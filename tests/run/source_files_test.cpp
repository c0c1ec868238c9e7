#include "gpu/run/source_files.h"
#include "tests/harness/temporary_folder.h"

namespace blockscope {
namespace {

class CheckTargets : public testing::Test {
protected:
    CheckTargets() {
        for (const char* name : {"ann.cu", "bob.cu", "host.cpp"})
            m_folder.write(name, "int main() {}");
        for (const char* name : {"kernels.cu", "more.cu", "util.cpp"})
            m_folder.write(name, "// int main() {}\nvoid f() {}");
    }

    /// Each program as its files' names, joined by +.
    [[nodiscard]] std::vector<std::string> programs(std::vector<std::string> targets,
                                                    const std::string& with = "") const {
        for (std::string& target : targets)
            target = m_folder.pathOf(target);
        RunRequest options;
        if (!with.empty())
            options.program.sources = {m_folder.pathOf("./" + with)};
        std::vector<std::string> names;
        for (const RunRequest& request : requestsForTargets(targets, options)) {
            names.push_back(std::filesystem::path(request.target).filename());
            for (const std::string& source : request.program.sources)
                names.back() += "+" + std::filesystem::path(source).filename().string();
        }
        return names;
    }

private:
    TemporaryFolder m_folder;
};

TEST_F(CheckTargets, AreOneProgramIfJustOneHasMain) {
    EXPECT_THAT(programs({"util.cpp", "kernels.cu", "ann.cu"}),
                testing::ElementsAre("ann.cu+util.cpp+kernels.cu"));
    EXPECT_THAT(programs({"host.cpp", "kernels.cu"}), testing::ElementsAre("kernels.cu+host.cpp"));
}

TEST_F(CheckTargets, AreCheckedApartOtherwise) {
    EXPECT_THAT(programs({"ann.cu", "kernels.cu", "bob.cu"}),
                testing::ElementsAre("ann.cu", "kernels.cu", "bob.cu"));
    EXPECT_THAT(programs({"kernels.cu", "more.cu"}), testing::ElementsAre("kernels.cu", "more.cu"));
    EXPECT_THAT(programs({"ann.cu", "missing.cu"}), testing::ElementsAre("ann.cu", "missing.cu"));
    EXPECT_THAT(programs({"ann.cu", "scan"}), testing::ElementsAre("ann.cu", "scan"));
}

TEST_F(CheckTargets, EachGetTheAddedSourceWhichIsNoTargetItself) {
    EXPECT_THAT(programs({"ann.cu", "bob.cu", "util.cpp"}, "util.cpp"),
                testing::ElementsAre("ann.cu+util.cpp", "bob.cu+util.cpp"));
    EXPECT_THAT(programs({"ann.cu", "kernels.cu"}, "host.cpp"),
                testing::ElementsAre("ann.cu+host.cpp", "kernels.cu+host.cpp"));
    EXPECT_THAT(programs({"ann.cu"}, "ann.cu"), testing::ElementsAre("ann.cu"));
}

} // namespace
} // namespace blockscope
