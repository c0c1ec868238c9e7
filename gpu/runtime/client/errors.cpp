#include "gpu/runtime/client/connection.h"
#include "gpu/runtime/client/error_words.h"

#include <utility>

namespace blockscope::client {
namespace {

thread_local cudaError_t lastError = cudaSuccess;

} // namespace

cudaError_t remembered(cudaError_t error) {
    if (error != cudaSuccess)
        lastError = error;
    return error;
}

cudaError_t refuse(cudaError_t error, const char* reason, const char* function) {
    forward(function, wire::NoteFailure{static_cast<wire::Status>(error)}, nullptr,
            {reason, std::strlen(reason)});
    return remembered(error);
}

extern "C" {

cudaError_t cudaPeekAtLastError() {
    return lastError;
}

cudaError_t cudaGetLastError() {
    return std::exchange(lastError, cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t error) {
    return wire::wordsForError(error).name;
}

const char* cudaGetErrorString(cudaError_t error) {
    return wire::wordsForError(error).text;
}

} // extern "C"
} // namespace blockscope::client
