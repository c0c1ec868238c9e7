#include "app/cli/doctor.h"

#include "gpu/compile/compiler.h"
#include "gpu/compile/disk_cache.h"
#include "gpu/compile/program_build.h"
#include "gpu/cuda/gpu_device.h"
#include "gpu/device/device_model.h"
#include "gpu/files/names.h"
#include "gpu/runner/text_layout.h"
#include "gpu/scenario/scenario.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

/// "12.8" gives {12, 8}.
std::pair<int, int> versionNumbers(const std::string& version) {
    return {std::stoi(version), std::stoi(version.substr(version.find('.') + 1))};
}

void addGpuRows(std::vector<TextRow>& rows, const GpuStatus& gpu) {
    if (gpu.device) {
        rows.push_back({"GPU", "yes",
                        gpu.device->title + ", " + counted(gpu.device->smCount, "SM") + ", driver for CUDA " +
                            gpu.driverVersion});
        return;
    }
    rows.push_back({"GPU", "no", gpu.problem});
    rows.push_back({"", "", gpu.nextStep});
}

void addCompilerRows(std::vector<TextRow>& rows, const CompilerStatus& compiler, const GpuStatus& gpu) {
    if (!compiler.available) {
        rows.push_back({"Compiler", "no", "NVRTC was not found. Only your own kernels need it."});
        rows.push_back({"", "", "Install the CUDA Toolkit 12 or 13, or set CUDA_HOME to its folder."});
        return;
    }
    rows.push_back({"Compiler", "yes", "NVRTC " + compiler.version + ", " + compiler.libraryPath});
    if (gpu.device && versionNumbers(gpu.driverVersion) < versionNumbers(compiler.version)) {
        rows.push_back({"", "", "The driver is older, and will refuse your own kernels."});
        rows.push_back({"", "", "Update it, or set CUDA_HOME to a toolkit up to " + gpu.driverVersion + "."});
    }
    if (compiler.includeFolder.empty())
        rows.push_back(
            {"Headers", "no", "For cooperative groups and <cuda/atomic>, set CUDA_HOME to a whole toolkit."});
    else
        rows.push_back({"Headers", "yes", compiler.includeFolder});
    if (cacheFolder().empty())
        rows.push_back({"Cache", "no", "Set HOME or XDG_CACHE_HOME to keep compiled kernels."});
    else
        rows.push_back({"Cache", "yes", cacheFolder()});
}

void addProgramRows(std::vector<TextRow>& rows, const NvccStatus& nvcc) {
    if (!nvcc.path.empty()) {
        rows.push_back({"Programs", "yes", "nvcc " + nvcc.version + ", " + nvcc.path.string()});
        return;
    }
    rows.push_back(
        {"Programs", "no", "nvcc was not found. Only a .cu file with main() needs it, and needs no GPU."});
    rows.push_back({"", "", "Install the CUDA Toolkit 12 or 13, and put its bin folder on PATH."});
}

} // namespace

std::string doctorText() {
    std::vector<TextRow> rows{{"Scenarios", "yes", std::to_string(builtInScenarios().size()) + " built in"},
                              {"Simulator", "yes", listed(namesIn(builtInDeviceModels(), &DeviceInfo::id))}};
    addGpuRows(rows, gpuStatus());
    addCompilerRows(rows, compilerStatus(), gpuStatus());
    addProgramRows(rows, nvccStatus());
    return "Blockscope " BLOCKSCOPE_VERSION "\n" + tabulated(rows, 2);
}

} // namespace blockscope
