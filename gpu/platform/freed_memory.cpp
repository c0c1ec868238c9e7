#include "gpu/platform/freed_memory.h"

#include <malloc.h>

namespace blockscope {

void keepFreedMemory() {
#ifdef M_MMAP_THRESHOLD
    // Larger blocks, such as long logs, still go back to the system at once.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

} // namespace blockscope
