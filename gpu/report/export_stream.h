#pragma once

#include "gpu/platform/streamed_file.h"
#include "gpu/report/data_export.h"

#include <array>
#include <charconv>
#include <concepts>

namespace blockscope {

/// The text of an export on its way to the file, of which it holds a megabyte or so.
class ExportStream {
public:
    /// `how` must outlive the stream.
    ExportStream(const std::filesystem::path& path, const DataExport& how, std::size_t eventCount);

    ExportStream& operator<<(std::string_view text) {
        m_text += text;
        return *this;
    }
    ExportStream& operator<<(char letter) {
        m_text += letter;
        return *this;
    }
    template <std::integral Number>
    ExportStream& operator<<(Number number) {
        std::array<char, 24> digits{};
        m_text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
        return *this;
    }

    /// Call it after each record, with the number of events that are done. Throws `Error` or `Cancelled`.
    void advance(std::size_t eventsDone);
    void finish();

private:
    void flush();

    StreamedFile m_file;
    const DataExport& m_how;
    std::size_t m_eventCount;
    std::string m_text;
};

} // namespace blockscope
