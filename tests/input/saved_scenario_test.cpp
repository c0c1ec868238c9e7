#include "gpu/run/runner.h"
#include "tests/harness/refusal.h"
#include "tests/harness/saved_forms.h"
#include "tests/harness/temporary_folder.h"
#include "tests/harness/test_folder.h"

namespace blockscope {
namespace {

using testing::HasSubstr;

class SavedScenario : public testing::Test {
protected:
    SavedScenario() { std::filesystem::copy(testFolder("fixtures") / "scenario-v1", folder.path()); }

    [[nodiscard]] std::string textOf(const std::string& name) const {
        return readWholeFile(folder.pathOf(name));
    }
    void rename(const std::string& from, const std::string& to) const {
        std::filesystem::rename(folder.pathOf(from), folder.pathOf(to));
    }
    void edit(std::string_view from, std::string_view to) const {
        std::string text = textOf("scenario.toml");
        folder.write("scenario.toml", text.replace(text.find(from), from.size(), to));
    }
    [[nodiscard]] Trace run(const std::string& name = "") const {
        Trace trace = Runner().run({.target = folder.pathOf(name), .backend = Backend::Simulator});
        trace.run.date.clear();
        return trace;
    }
    [[nodiscard]] std::string refusal() const {
        return refusalOf([this] { static_cast<void>(run()); });
    }

    TemporaryFolder folder;
};

TEST_F(SavedScenario, LineEndsAndAByteOrderMarkChangeNothing) {
    const Trace usual = run();
    for (const auto& [form, text] : utf8FormsOf(textOf("scenario.toml"))) {
        folder.write("scenario.toml", text);
        EXPECT_EQ(run(), usual) << form;
    }
}

TEST_F(SavedScenario, ItsSourceAndExplanationMayHaveAnyCommonEncoding) {
    for (const char* name : {"kernels.ptx", "explanation.md"}) {
        std::string plain = textOf(name);
        plain.insert(plain.rfind('\n'), " // café");
        folder.write(name, plain);
        const Trace usual = run();
        for (const auto& [form, text] : otherEncodingsOf(plain)) {
            folder.write(name, text);
            EXPECT_EQ(run(), usual) << name << " in " << form;
        }
    }
}

TEST_F(SavedScenario, TomlInAnotherEncodingIsRefusedWithItsLine) {
    for (const auto& [form, text] : otherEncodingsOf(textOf("scenario.toml"))) {
        folder.write("scenario.toml", text);
        const std::string line = form == "Windows-1252" ? "3" : "1";
        EXPECT_THAT(refusal(), HasSubstr("scenario.toml:" + line + ": the text is not in UTF-8")) << form;
    }
}

TEST_F(SavedScenario, ItsFixedFileNamesMayHaveAnyLetterCase) {
    const Trace usual = run();
    rename("scenario.toml", "Scenario.TOML");
    rename("explanation.md", "EXPLANATION.md");
    EXPECT_EQ(run(), usual);
    EXPECT_EQ(run("Scenario.TOML"), usual);
}

TEST_F(SavedScenario, AFileNameMayHaveAccentsAndSpaces) {
    const Trace usual = run();
    rename("values.npy", "données 1.npy");
    edit("values.npy", "données 1.npy");
    EXPECT_EQ(run(), usual);
}

TEST_F(SavedScenario, ANameInAnotherLetterCaseGetsItsLineAndTheRightSpelling) {
    const std::string plain = textOf("scenario.toml");
    const std::vector<std::array<const char*, 3>> slips{
        {"kernels.ptx", "Kernels.ptx", "toml:5: unknown file 'Kernels.ptx'\nDid you mean 'kernels.ptx'"},
        {"values.npy", "VALUES.NPY", "toml:32: unknown file 'VALUES.NPY'\nDid you mean 'values.npy'"},
        {"int32", "Int32", "toml:31: unknown type 'Int32'\nDid you mean 'int32'"},
        {"\"out\"", "\"Out\"", "toml:6: unknown buffer of variant no-barrier 'Out'\nDid you mean 'out'"},
        {"[[setup]]", "[[Setup]]", "toml:53: unknown key 'Setup'\nDid you mean 'setup'"}};
    for (const auto& [from, to, complaint] : slips) {
        folder.write("scenario.toml", plain);
        edit(from, to);
        EXPECT_THAT(refusal(), HasSubstr(complaint));
    }
}

TEST_F(SavedScenario, EveryMisspeltKeyIsNamedWithItsLine) {
    const std::vector<Misspelling> slips = misspellingsOf(textOf("scenario.toml"));
    ASSERT_GT(slips.size(), 60);
    for (const auto& [line, key, text] : slips) {
        folder.write("scenario.toml", text);
        EXPECT_THAT(refusal(), HasSubstr("toml:" + std::to_string(line) + ": unknown key '" + key + "'"));
    }
}

TEST_F(SavedScenario, AMisspeltKeyIsNamedEvenWhereEveryVariantReplacesIt) {
    edit("kernel = \"fill\"", "kernal = \"fill\"");
    edit("role = \"bug\"", "role = \"bug\"\nsetup = []");
    edit("role = \"fix\"", "role = \"fix\"\nsetup = []");
    EXPECT_THAT(refusal(), HasSubstr("unknown key 'kernal'"));
}

TEST_F(SavedScenario, NoPathOrLinkLeadsOutOfItsFolder) {
    const TemporaryFolder outside;
    const std::string plain = textOf("scenario.toml");
    outside.write("values.npy", textOf("values.npy"));
    const std::filesystem::path target = outside.pathOf("values.npy");
    for (const std::string path : {target, target.lexically_relative(folder.path())}) {
        edit("values.npy", path);
        EXPECT_THAT(refusal(), HasSubstr("unknown file"));
        folder.write("scenario.toml", plain);
    }
    // Every header goes into the trace, included or not.
    std::filesystem::create_symlink(target, folder.pathOf("secret.h"));
    EXPECT_THAT(refusal(), HasSubstr("secret.h: this link leads out of the scenario's folder"));
    std::filesystem::remove(folder.pathOf("secret.h"));
    std::filesystem::create_symlink("explanation.md", folder.pathOf("inside.h"));
    EXPECT_EQ(run().sources.size(), 2);
}

} // namespace
} // namespace blockscope
