#include "gpu/serve/protocol.h"

#include "gpu/platform/large_array.h"
#include "gpu/platform/whole_file.h"
#include "gpu/serve/protocol_fields.h"
#include "gpu/trace/trace_file.h"

namespace blockscope::protocol {
namespace {

using json::Json;

/// In the order of the variants.
constexpr std::array kClientTypes{"run", "cancel"};
constexpr std::array kServerTypes{"hello", "finished", "failed", "stopped", "leaving", "progress"};

/// A report may hold all that a kernel printed.
constexpr std::size_t kLongestLine = std::size_t{1} << 30;
constexpr std::size_t kLongestPreamble = 1 << 20;
constexpr std::string_view kHelloStart = R"({"type":"hello")";

template <typename Message>
Json headerOf(const Message& message, const char* type) {
    Json header{{"type", type}};
    header.update(std::visit([](const auto& fields) { return json::write(fields); }, message));
    for (const char* key : {"trial", "detail", "written", "checked"})
        if (header.value(key, Json()).is_null())
            header.erase(key);
    return header;
}

template <typename Message>
Message fieldsOf(const Json& header, json::Keys keys = json::Keys::AllRequired) {
    Message message;
    json::read(header, message, "", keys);
    return message;
}

Json memberOf(const Json& header, const char* key) {
    return header.is_object() ? header.value(key, Json()) : Json();
}

Error brokenServer(const std::string& problem) {
    return {"the server's reply cannot be read: " + problem,
            "Check that the command starts 'blockscope-cli serve' of this version, and prints nothing else."};
}

/// Takes what `trace` still lacks from the start of `arrived`, and returns how many bytes that was.
std::size_t extendTrace(Bytes& trace, std::size_t wholeBytes, std::string_view arrived) {
    constexpr std::size_t kMostBytesOnTrust = std::size_t{1} << 30;
    reserveLarge(trace, std::min(wholeBytes, kMostBytesOnTrust));
    const auto bytes =
        std::as_bytes(std::span(arrived)).first(std::min(arrived.size(), wholeBytes - trace.size()));
    trace.insert(trace.end(), bytes.begin(), bytes.end());
    return bytes.size();
}

ServerMessage decodeHeader(const Json& header) {
    const Json type = memberOf(header, "type");
    if (type == "hello") {
        if (const Json version = memberOf(header, "protocol"); version != kVersion)
            throw Error("the server speaks protocol " + json::toText(version) + ", and this program speaks " +
                            std::to_string(kVersion),
                        "Install the same version of Blockscope on both sides.");
        return fieldsOf<Hello>(header);
    }
    if (type == "finished") {
        auto finished = fieldsOf<Finished>(header);
        if (const Json report = memberOf(header, "report"); !report.is_null())
            finished.reportJson = json::toText(report);
        return finished;
    }
    if (type == "failed")
        return fieldsOf<Failed>(header);
    if (type == "stopped")
        return fieldsOf<Stopped>(header);
    if (type == "leaving")
        return fieldsOf<Leaving>(header);
    if (type == "progress")
        return fieldsOf<Progress>(header);
    throw json::Mismatch("", "a line is no message");
}

} // namespace

std::string titleOnHost(const std::string& title, const std::string& host) {
    return title + " on " + host;
}

std::string encode(const ClientMessage& message) {
    return json::toText(headerOf(message, kClientTypes.at(message.index()))) + "\n";
}

std::string encodeLine(const ServerMessage& message) {
    return encodeLine(message, bytesAfterLine(message).size());
}

std::string encodeLine(const ServerMessage& message, std::size_t traceBytes) {
    Json header = headerOf(message, kServerTypes.at(message.index()));
    if (std::holds_alternative<Hello>(message))
        header["protocol"] = kVersion;
    const auto* finished = std::get_if<Finished>(&message);
    if (finished == nullptr)
        return json::toText(header) + "\n";
    header["trace_bytes"] = traceBytes;
    header["report"] = finished->reportJson.empty() ? Json() : json::parse(finished->reportJson);
    return json::toText(header) + "\n";
}

std::string_view bytesAfterLine(const ServerMessage& message) {
    const auto* finished = std::get_if<Finished>(&message);
    return finished == nullptr ? std::string_view()
                               : std::string_view(reinterpret_cast<const char*>(finished->trace.data()),
                                                  finished->trace.size());
}

std::string encode(const ServerMessage& message) {
    return encodeLine(message).append(bytesAfterLine(message));
}

std::variant<ClientMessage, Failed> decodeClientLine(std::string_view line) {
    Failed failure{.nextStep = "Send one JSON object a line, as docs/formats.md describes."};
    try {
        if (line.size() > kLongestRequestBytes)
            throw json::Mismatch("", "the line has over " + limitText(kLongestRequestBytes));
        Json header = json::parse(line);
        if (!header.is_object()) {
            const std::optional<Excess> excess = findJsonExcess(line);
            throw json::Mismatch("", "the line " + (excess ? excess->problem : "is no JSON object"));
        }
        RequestId id = 0;
        json::read(memberOf(header, "id"), id, "id", json::Keys::AllRequired);
        failure.id = id;
        const Json type = memberOf(header, "type");
        header.erase("type");
        if (type == "run")
            return fieldsOf<Run>(header, json::Keys::AllOptional);
        if (type == "cancel")
            return fieldsOf<Cancel>(header, json::Keys::AllOptional);
        throw json::Mismatch("type", "must be run or cancel");
    } catch (const json::Mismatch& mismatch) {
        failure.cause = std::string("bad request: ") + mismatch.what();
        return failure;
    }
}

std::string encodeTargetReport(const TargetReport& report) {
    return json::toText(json::write(report));
}

std::optional<TargetReport> decodeTargetReport(std::string_view text) try {
    return fieldsOf<TargetReport>(json::parse(text));
} catch (const json::Mismatch&) {
    return std::nullopt;
}

std::string encodeTrialRecord(const TrialRecord& record) {
    return json::toText(json::write(record));
}

std::optional<TrialRecord> decodeTrialRecord(std::string_view text) try {
    return fieldsOf<TrialRecord>(json::parse(text));
} catch (const json::Mismatch&) {
    return std::nullopt;
}

void Decoder::feed(std::string_view bytes) {
    if (m_unfinished && m_pending.empty())
        bytes.remove_prefix(extendTrace(m_unfinished->trace, m_traceBytes, bytes));
    m_pending += bytes;
}

std::optional<ServerMessage> Decoder::next() {
    if (!m_greeted && !skipPreamble())
        return std::nullopt;
    if (m_unfinished)
        return takeTrace();
    m_pending.erase(0, m_pending.find_first_not_of('\n'));
    const std::size_t end = m_pending.find('\n', m_searchedBytes);
    m_searchedBytes = end == std::string::npos ? m_pending.size() : 0;
    if (end == std::string::npos) {
        if (m_pending.size() > kLongestLine)
            throw brokenServer("a line does not end");
        return std::nullopt;
    }
    const Json header = json::parse(std::string_view(m_pending).substr(0, end));
    m_pending.erase(0, end + 1);
    try {
        ServerMessage message = decodeHeader(header);
        auto* finished = std::get_if<Finished>(&message);
        if (finished == nullptr)
            return message;
        json::read(memberOf(header, "trace_bytes"), m_traceBytes, "trace_bytes", json::Keys::AllRequired);
        if (m_traceBytes > kLargestTraceBytes)
            throw brokenServer("its trace has over " + limitText(kLargestTraceBytes));
        m_unfinished = std::move(*finished);
        return takeTrace();
    } catch (const json::Mismatch& mismatch) {
        throw brokenServer(mismatch.what());
    }
}

bool Decoder::skipPreamble() {
    const std::size_t hello = m_pending.find(kHelloStart);
    m_greeted = hello != std::string::npos;
    // With no line break at all, npos + 1 is 0.
    const std::size_t skipped = m_greeted ? hello : m_pending.rfind('\n') + 1;
    m_preamble.append(m_pending, 0, skipped);
    m_pending.erase(0, skipped);
    if (!m_greeted && m_preamble.size() + m_pending.size() > kLongestPreamble)
        throw brokenServer("no hello came");
    return m_greeted;
}

std::optional<ServerMessage> Decoder::takeTrace() {
    if (!m_unfinished)
        return std::nullopt;
    Bytes& trace = m_unfinished->trace;
    m_pending.erase(0, extendTrace(trace, m_traceBytes, m_pending));
    if (trace.size() < m_traceBytes)
        return std::nullopt;
    return *std::exchange(m_unfinished, std::nullopt);
}

} // namespace blockscope::protocol
