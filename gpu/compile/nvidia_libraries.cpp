#include "gpu/compile/nvidia_libraries.h"

#include <array>

namespace blockscope {
namespace {

constexpr std::string_view kLeaveLibraryOut =
    "Its kernels come without source and cannot be traced, so leave those calls out.";

constexpr std::array kNvidiaLibraries{
    NvidiaLibrary{"cuBLAS", "cublas", "cublas", kLeaveLibraryOut},
    NvidiaLibrary{"cuFFT", "cufft", "cufft", kLeaveLibraryOut},
    NvidiaLibrary{"cuRAND's host API", "curand", "curand",
                  "Use its device API (curand_kernel.h), or make the numbers on the host."},
    NvidiaLibrary{"cuSPARSE", "cusparse", "cusparse", kLeaveLibraryOut},
    NvidiaLibrary{"cuSOLVER", "cusolver", "cusolver", kLeaveLibraryOut},
    NvidiaLibrary{"cuDNN", "cudnn", "cudnn", kLeaveLibraryOut},
    NvidiaLibrary{"cuTENSOR", "cutensor", "cutensor", kLeaveLibraryOut},
    NvidiaLibrary{"cuFile", "cufile", "cuFile", "Read the file on the host, and copy it with cudaMemcpy."},
    NvidiaLibrary{"CUPTI", "cupti", "cupti", "Leave the profiling calls out."},
    NvidiaLibrary{"NCCL", "nccl", "nccl", kLeaveLibraryOut},
    NvidiaLibrary{"NPP", "npp", "npp", kLeaveLibraryOut},
    NvidiaLibrary{"nvJPEG", "nvjpeg", "nvjpeg", kLeaveLibraryOut},
    NvidiaLibrary{"NVBLAS", "nvblas", "nvblas", kLeaveLibraryOut},
    NvidiaLibrary{"NVML", "nvidia-ml", "nvml", "Ask cudaGetDeviceProperties instead."},
    NvidiaLibrary{"NVRTC", "nvrtc", "nvrtc",
                  "Put the kernels in a .cu file, and launch them with <<<...>>>."},
    NvidiaLibrary{"nvJitLink", "nvJitLink", "nvJitLink",
                  "Put the kernels in a .cu file, and launch them with <<<...>>>."},
};

constexpr NvidiaLibrary kDriverLibrary{"the CUDA driver API", "cuda", "cu",
                                       "Use the runtime API (cudaMalloc, <<<...>>>) instead."};

} // namespace

std::optional<NvidiaLibrary> nvidiaLibraryLinkedAs(std::string_view name) {
    for (const NvidiaLibrary& library : kNvidiaLibraries)
        if (name.starts_with(library.fileStart))
            return library;
    return name == kDriverLibrary.fileStart ? std::optional(kDriverLibrary) : std::nullopt;
}

std::optional<NvidiaLibrary> nvidiaLibraryDefining(std::string_view function) {
    for (const NvidiaLibrary& library : kNvidiaLibraries)
        if (function.starts_with(library.functionStart))
            return library;
    const bool isDrivers = function.size() > 2 && function.starts_with(kDriverLibrary.functionStart) &&
                           function[2] >= 'A' && function[2] <= 'Z';
    return isDrivers ? std::optional(kDriverLibrary) : std::nullopt;
}

} // namespace blockscope
