#include "gpu/runtime/client/registered_memory.h"

#include "gpu/runtime/client/connection.h"
#include "gpu/runtime/client/host_threads.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace blockscope::client {
namespace {

struct Registration {
    std::size_t sizeBytes = 0;
    char* standIn = nullptr;
    /// What the stand-in was last given.
    std::string given;
};

struct Registrations {
    OwnMutex mutex;
    std::map<char*, Registration> byBegin;

    /// The one that overlaps these bytes, or the end.
    auto find(void* begin, std::size_t sizeBytes) {
        auto entry = byBegin.lower_bound(static_cast<char*>(begin) + sizeBytes);
        if (entry == byBegin.begin())
            return byBegin.end();
        --entry;
        return begin < entry->first + entry->second.sizeBytes ? entry : byBegin.end();
    }
};

/// Never destroyed, since the program's own destructors may still call the runtime.
Registrations& registrations() {
    static auto* const all = new Registrations;
    return *all;
}

} // namespace

void* standInFor(void* pointer, bool mayBeEnd) {
    const std::scoped_lock lock(registrations().mutex);
    auto entry = registrations().find(pointer, 1);
    if (entry == registrations().byBegin.end() && mayBeEnd && pointer != nullptr)
        entry = registrations().find(static_cast<char*>(pointer) - 1, 1);
    if (entry == registrations().byBegin.end())
        return pointer;
    Registration& registration = entry->second;
    wire::Allocation allocation;
    if (registration.standIn == nullptr &&
        forward("cudaHostRegister",
                wire::Allocate{
                    wire::MemoryKind::Pinned, registration.sizeBytes, 1, addressOf(entry->first), false, {}},
                &allocation) == cudaSuccess &&
        mapHostMemory(allocation))
        registration.standIn = pointerFrom<char*>(allocation.range.begin);
    return registration.standIn == nullptr
               ? pointer
               : registration.standIn + (static_cast<char*>(pointer) - entry->first);
}

StandInsInUse::StandInsInUse() {
    const std::scoped_lock lock(registrations().mutex);
    for (auto& [begin, registration] : registrations().byBegin) {
        if (registration.standIn == nullptr)
            continue;
        registration.given.resize(registration.sizeBytes);
        // What is written to the stand-in is sent to the device, so equal pages are left alone.
        constexpr std::size_t kPageBytes = 4096;
        for (std::size_t offset = 0; offset < registration.sizeBytes; offset += kPageBytes) {
            const std::size_t count = std::min(kPageBytes, registration.sizeBytes - offset);
            for (char* const copy : {registration.given.data(), registration.standIn})
                if (std::memcmp(copy + offset, begin + offset, count) != 0)
                    std::memcpy(copy + offset, begin + offset, count);
        }
    }
}

StandInsInUse::~StandInsInUse() {
    const std::scoped_lock lock(registrations().mutex);
    for (const auto& [begin, registration] : registrations().byBegin) {
        const std::string& given = registration.given;
        if (given == std::string_view(registration.standIn, given.size()))
            continue;
        for (std::size_t i = 0; i < given.size(); ++i)
            if (registration.standIn[i] != given[i])
                begin[i] = registration.standIn[i];
    }
}

extern "C" {

cudaError_t cudaHostRegister(void* ptr, size_t size, unsigned /*flags*/) {
    if (ptr == nullptr || size == 0 || isDeviceAddress(ptr))
        return refuse(cudaErrorInvalidValue, "the range is empty, or is CUDA's own memory");
    const std::scoped_lock lock(registrations().mutex);
    if (registrations().find(ptr, size) != registrations().byBegin.end())
        return refuse(cudaErrorHostMemoryAlreadyRegistered, "part of the range is registered already");
    registrations().byBegin[static_cast<char*>(ptr)].sizeBytes = size;
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* ptr) {
    std::unique_lock lock(registrations().mutex);
    const auto entry = registrations().byBegin.find(static_cast<char*>(ptr));
    if (entry == registrations().byBegin.end())
        return refuse(cudaErrorHostMemoryNotRegistered, "no registered range starts there");
    const wire::Address standIn = addressOf(entry->second.standIn);
    lock.unlock();
    // Copies that are queued behind a host function still need the stand-in.
    if (standIn != 0)
        forward(__func__, wire::WaitForDevice{});
    lock.lock();
    registrations().byBegin.erase(static_cast<char*>(ptr));
    lock.unlock();
    return forward(__func__, wire::Free{standIn, true, true, {}});
}

cudaError_t cudaHostGetDevicePointer(void** pDevice, void* pHost, unsigned flags) {
    void* const pointer = standInFor(pHost);
    return flags == 0 && isDeviceAddress(pointer)
               ? give(pDevice, pointer)
               : refuse(cudaErrorInvalidValue,
                        "the memory is neither pinned nor registered, or the flags are not 0");
}

} // extern "C"
} // namespace blockscope::client
