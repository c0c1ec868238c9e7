#include "tests/fuzz/feeds.h"

#include "gpu/serve/protocol.h"
#include "gpu/support/base64.h"
#include "gpu/support/error.h"
#include "gpu/trace/move_text.h"

namespace blockscope::fuzz {
namespace {

bool feedMoves(const std::string& text) {
    std::string written;
    try {
        written = movesToText(movesFromText(text));
    } catch (const Error&) {
        return false;
    }
    requireProperty(movesToText(movesFromText(written)) == written, "moves come back as they were written");
    return true;
}

bool feedClientLine(std::string_view line) {
    const auto decoded = protocol::decodeClientLine(line);
    const auto* message = std::get_if<protocol::ClientMessage>(&decoded);
    if (message == nullptr)
        return false;
    const auto again = protocol::decodeClientLine(protocol::encode(*message));
    requireProperty(again.index() == 0 && std::get<0>(again) == *message, "a request arrives as it was sent");
    const auto* run = std::get_if<protocol::Run>(message);
    if (run != nullptr && run->files)
        for (const auto& [path, base64] : run->files->contents)
            if (const auto bytes = fromBase64(base64))
                requireProperty(fromBase64(toBase64(*bytes)) == bytes, "a file arrives as it was sent");
    return run == nullptr || feedMoves(run->request.moves.value_or(""));
}

/// The messages in `output` up to its first flaw, encoded again.
std::string repliesIn(std::string_view output, std::size_t pieceBytes) {
    protocol::Decoder decoder;
    std::string replies;
    try {
        for (std::size_t at = 0; at < output.size(); at += pieceBytes) {
            decoder.feed(output.substr(at, pieceBytes));
            while (const auto message = decoder.next())
                replies += protocol::encode(*message);
        }
    } catch (const Error&) {
        // What came before still counts.
    }
    return replies;
}

} // namespace

bool feedProtocol(std::string_view input) {
    const std::string replies = repliesIn(input, input.size());
    requireProperty(repliesIn(input, 1 + input.size() % 61) == replies,
                    "replies are read alike however they are cut");
    const bool isRequest = feedClientLine(input.substr(0, input.find('\n')));
    return isRequest || !replies.empty();
}

} // namespace blockscope::fuzz
