#include "gpu/cuda/gpu_device.h"
#include "gpu/device/device_model.h"
#include "gpu/platform/whole_file.h"
#include "gpu/sim/simulator.h"
#include "tests/harness/temporary_folder.h"
#include "tests/instructions/agreement.h"
#include "tests/instructions/fixture.h"

#include <gmock/gmock.h>

namespace blockscope::instructions {
namespace {

OutputsByForm simulated() {
    return runAllForms(*makeSimulator(loadDeviceModel("classroom")));
}

TEST(Instructions, EveryGeneratedKernelAssembles) {
    if (!std::filesystem::exists(BLOCKSCOPE_PTXAS))
        GTEST_SKIP() << "There is no ptxas.";
    const TemporaryFolder folder;
    const std::string file = folder.pathOf("forms.ptx");
    const std::string command = "'" BLOCKSCOPE_PTXAS "' -arch=sm_80 -o '" + file + ".cubin' '" + file + "'";
    for (const std::span<const Form> forms : batches()) {
        writeWholeFile(file, ptxOf(forms));
        EXPECT_EQ(std::system(command.c_str()), 0) << "the kernel that starts with " << forms.front().name;
    }
}

TEST(Instructions, FixtureKeepsEveryFormAndAWrongBitIsNoticed) {
    const TemporaryFolder folder;
    const OutputsByForm outputs = simulated();
    ASSERT_EQ(outputs.size(), allForms().size()) << "two forms share a name";
    writeFixture(folder.pathOf("outputs.zip"), {"a card", outputs});
    EXPECT_LT(std::filesystem::file_size(folder.pathOf("outputs.zip")), 1U << 20) << "too large to commit";
    Fixture fixture = readFixture(folder.pathOf("outputs.zip"));
    EXPECT_EQ(fixture.card, "a card");
    ASSERT_TRUE(fixture.outputs == outputs);

    fixture.outputs.at("add.rz.f32").at(2) ^= 1;
    EXPECT_EQ(differences(outputs, fixture.outputs),
              "add.rz.f32: 1 differ; 3f800000 0 -> $0 sim 3f800000, gpu 3f800001\n");
}

TEST(Instructions, SimulatorAgreesWithTheRecordedGpu) {
    const Fixture fixture = readFixture(BLOCKSCOPE_INSTRUCTION_FIXTURE);
    for (const char* bits : {"128", "256", "512"}) {
        setenv("BLOCKSCOPE_VECTOR_BITS", bits, 1);
        const std::string lines = differences(simulated(), fixture.outputs);
        EXPECT_TRUE(lines.empty()) << "With vectors of " << bits << " bits, against " << fixture.card << ":\n"
                                   << lines;
    }
}

TEST(GpuInstructions, SimulatorAgreesWithThisGpu) {
    if (!gpuStatus().device)
        GTEST_SKIP() << gpuStatus().problem;
    const std::unique_ptr<Device> gpu = openGpu();
    const Fixture fixture{gpu->info().id, runAllForms(*gpu)};
    if (const char* path = std::getenv("BLOCKSCOPE_WRITE_FIXTURE"))
        writeFixture(path, fixture);
    OutputsByForm outputs = fixture.outputs;
    // An older card is not asked about the forms that it lacks.
    outputs.merge(simulated());
    const std::string lines = differences(simulated(), outputs);
    EXPECT_TRUE(lines.empty()) << "Against " << fixture.card << ":\n" << lines;
}

} // namespace
} // namespace blockscope::instructions
