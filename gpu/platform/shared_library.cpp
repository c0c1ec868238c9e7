#include "gpu/platform/shared_library.h"

#include "gpu/support/error.h"

#include <dlfcn.h>
#include <link.h>

namespace blockscope {

SharedLibrary::SharedLibrary(std::span<const std::string> candidates) {
    for (const std::string& candidate : candidates) {
        m_handle = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (m_handle == nullptr)
            continue;
        const link_map* map = nullptr;
        m_path = dlinfo(m_handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : candidate;
        return;
    }
}

void* SharedLibrary::symbol(const char* name) const {
    void* address = dlsym(m_handle, name);
    if (address == nullptr)
        throw Error(m_path, std::string("the library has no function ") + name,
                    "Install a newer version of it.");
    return address;
}

} // namespace blockscope
