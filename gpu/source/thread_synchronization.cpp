#include "gpu/source/thread_synchronization.h"

#include "gpu/source/tokens.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::string_view kSynchronizingWords =
    "omp atomic volatile future shared_future promise async packaged_task barrier latch binary_semaphore "
    "counting_semaphore shared_mutex shared_timed_mutex timed_mutex recursive_timed_mutex call_once "
    "pthread_once "
    "pthread_mutex_timedlock pthread_tryjoin_np pthread_timedjoin_np tbb boost execution pipe eventfd";
constexpr std::array kSynchronizingPrefixes{"atomic_",    "__atomic_",    "__sync_",
                                            "sem_",       "thrd_",        "mtx_",
                                            "pthread_rw", "pthread_spin", "pthread_barrier"};

/// The index of the last token of the device's function or variable that starts at `index`; else `index`.
std::size_t endOfDeviceCode(Tokens tokens, std::size_t index) {
    if (!isAmong(textAt(tokens, index), "__global__ __device__") || tokens[index].directiveLine != 0 ||
        textAt(tokens, index - 1) == "__host__" || textAt(tokens, index + 1) == "__host__")
        return index;
    while (index < tokens.size() && !isAmong(tokens[index].text, "{ ;"))
        ++index;
    return textAt(tokens, index) == "{" ? closingBracket(tokens, index) : index;
}

bool namesSynchronization(const SourceFile& source) {
    const std::vector<SourceToken> tokens = scanSource(source.text);
    for (std::size_t i = 0; i < tokens.size(); i = endOfDeviceCode(tokens, i) + 1) {
        const std::string_view word = tokens[i].text;
        const auto starts = [word](const char* prefix) { return word.starts_with(prefix); };
        if (textAt(tokens, i - 2) != "include" &&
            (isAmong(word, kSynchronizingWords) || std::ranges::any_of(kSynchronizingPrefixes, starts)))
            return true;
    }
    return false;
}

} // namespace

bool namesOtherThreadSynchronization(std::span<const SourceFile> sources) {
    return std::ranges::any_of(sources, namesSynchronization);
}

} // namespace blockscope
