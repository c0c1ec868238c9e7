#include "gpu/run/result_files.h"

#include "gpu/platform/confined_path.h"
#include "gpu/platform/file_status.h"
#include "gpu/platform/text_encoding.h"
#include "gpu/platform/whole_file.h"
#include "gpu/run/printed_line.h"
#include "gpu/support/base64.h"
#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace blockscope {
namespace {

using FileKind = PrintedAnswer::Kind;

/// Of all files of one run.
constexpr std::uint64_t kMostComparedFileBytes = 16 * kMiB;

const WrittenFile* fileNamed(const Trace& trace, const std::string& name) {
    const std::vector<WrittenFile>& files = trace.program.value().writtenFiles;
    const auto found = std::ranges::find(files, name, &WrittenFile::name);
    return found == files.end() ? nullptr : &*found;
}

std::string contentsOf(const WrittenFile* file) {
    return file == nullptr ? "" : fromBase64(file->contents.value_or("")).value_or("");
}

bool isPlainText(std::string_view bytes) {
    return isUtf8(bytes) && std::ranges::none_of(bytes, [](unsigned char each) {
               return each < ' ' && std::isspace(each) == 0;
           });
}

/// The numbers of a text that are no times, whatever its lines and words.
struct NumbersOfText {
    std::vector<PrintedNumber> numbers;
    std::vector<std::uint32_t> lines;
    std::set<std::string> words;

    explicit NumbersOfText(std::string_view text) {
        std::uint32_t number = 0;
        for (const std::string_view each : textLines(text)) {
            const PrintedLine line = readPrintedLine(each);
            std::ranges::remove_copy_if(line.numbers, std::back_inserter(numbers), &PrintedNumber::isTime);
            lines.resize(numbers.size(), ++number);
            words.insert(line.words.begin(), line.words.end());
        }
        words.erase("#");
    }
};

/// With the widest tolerance among the reference's results.
Buffer toleranceOfResults(const Trace& reference) {
    Buffer widest;
    for (const Buffer& buffer : reference.buffers)
        if (buffer.isChecked() && buffer.tolerance > widest.tolerance)
            widest = buffer;
    return widest;
}

/// Empty if the three cannot be laid side by side.
template <typename Items>
std::string maskOf(const Items& items, const Items& changed, const Items& repeated, auto areAlike) {
    std::string mask;
    for (std::size_t i = 0;
         items.size() == changed.size() && items.size() == repeated.size() && i < items.size(); ++i)
        mask += !areAlike(items[i], changed[i]) && areAlike(items[i], repeated[i]) ? '1' : '0';
    return mask;
}

AnswerVerdict compareTexts(const WrittenFile& wanted, const std::string& ownText, const Buffer& cells) {
    const NumbersOfText own(ownText);
    const NumbersOfText theirs(contentsOf(&wanted));
    if (own.numbers.size() != theirs.numbers.size())
        return {own.words == theirs.words ? FileKind::Different : FileKind::Unknown,
                "has " + counted(std::ssize(own.numbers), "number") + " where the reference's has " +
                    withThousands(std::ssize(theirs.numbers))};
    AnswerVerdict verdict{FileKind::Same};
    const bool hasMask = wanted.resultMask.size() == own.numbers.size();
    for (std::size_t i = 0; i < own.numbers.size() && verdict.kind != FileKind::Different; ++i) {
        if ((hasMask && wanted.resultMask[i] == '0') || agree(own.numbers[i], theirs.numbers[i], cells))
            continue;
        // A float that is right within its tolerance may be rounded to the next whole number.
        const bool mayBeRounding = cells.tolerance > 0 && own.numbers[i].unit == 0 &&
                                   std::abs(own.numbers[i].value - theirs.numbers[i].value) <= 1;
        verdict = {hasMask && !mayBeRounding ? FileKind::Different : FileKind::Unknown,
                   "differs from the reference's in line " + std::to_string(own.lines[i])};
    }
    return verdict;
}

bool agreeAsFloats(std::string_view own, std::string_view theirs, CellType type, Buffer cells) {
    const auto bytesOf = [type](std::string_view text) {
        return std::as_bytes(std::span(text.substr(text.size() % sizeOf(type))));
    };
    const std::size_t head = own.size() % sizeOf(type);
    cells.type = type;
    cells.expected = Bytes(bytesOf(theirs).begin(), bytesOf(theirs).end());
    for (std::size_t cell = 0; cell < own.size() / sizeOf(type); ++cell) {
        // A small integer, read as a float, is near any other.
        constexpr double kSmallestFloat = 1e-37;
        const double value = std::abs(cellValue(type, bytesOf(own), cell));
        if (cells.isWrong(bytesOf(own), cell) ||
            (value > 0 && value < kSmallestFloat && value != std::abs(cellValue(type, cells.expected, cell))))
            return false;
    }
    return own.substr(0, head) == theirs.substr(0, head);
}

AnswerVerdict compareBytes(const WrittenFile& wanted, std::string_view own, const Buffer& cells) {
    const std::string whole = contentsOf(&wanted);
    // Headers may differ, in length too, so the files are laid end to end.
    const std::size_t first = std::min(wanted.resultMask.find('1'), whole.size());
    const std::size_t size = wanted.resultMask.empty() ? whole.size() : whole.size() - first;
    const std::string_view theirs = std::string_view(whole).substr(whole.size() - size);
    const std::string_view end = own.substr(own.size() - std::min(size, own.size()));
    const auto agreeAs = [&](CellType type) { return agreeAsFloats(end, theirs, type, cells); };
    if (end == theirs || (end.size() == size && cells.tolerance > 0 &&
                          (agreeAs(CellType::Float32) || agreeAs(CellType::Float64))))
        return {FileKind::Same};
    if (own.size() < whole.size() && whole.starts_with(own))
        return {FileKind::Different, "ends before the reference's does"};
    // In a format that is not known, floats that are right within their tolerance may give any bytes.
    const bool isFormatKnown =
        cells.tolerance == 0 || theirs.find({reinterpret_cast<const char*>(cells.after.data()),
                                             cells.after.size()}) != std::string::npos;
    return {own.size() == whole.size() && !wanted.resultMask.empty() && isFormatKnown ? FileKind::Different
                                                                                      : FileKind::Unknown,
            "differs from the reference's"};
}

} // namespace

std::vector<WrittenFile> readWrittenFiles(JournaledRun& run) {
    std::vector<WrittenFile> files;
    std::uint64_t room = kMostComparedFileBytes;
    for (const auto& [name, place] : run.writtenFiles()) {
        WrittenFile& file = files.emplace_back(WrittenFile{nameFromHere(name)});
        if (const auto size = static_cast<std::uint64_t>(statusOf(place).sizeBytes);
            size <= room && mayRead(place)) {
            file.contents = toBase64(readWholeFile(place));
            room -= size;
        }
    }
    return files;
}

void keepResultFiles(Trace& reference, const Trace& changed, const Trace& repeated) {
    const Buffer cells = toleranceOfResults(reference);
    std::vector<WrittenFile>& files = reference.program.value().writtenFiles;
    for (WrittenFile& file : files) {
        const std::string bytes = contentsOf(&file);
        const std::string other = contentsOf(fileNamed(changed, file.name));
        const std::string again = contentsOf(fileNamed(repeated, file.name));
        file.isText = isPlainText(bytes) && isPlainText(other) && !NumbersOfText(bytes).numbers.empty();
        file.resultMask = file.isText
                              ? maskOf(NumbersOfText(bytes).numbers, NumbersOfText(other).numbers,
                                       NumbersOfText(again).numbers,
                                       [&](const auto& a, const auto& b) { return agree(a, b, cells); })
                              : maskOf(bytes, other, again, std::equal_to());
        if (fileNamed(repeated, file.name) == nullptr || (file.contents && bytes == other))
            file.resultMask = "0";
    }
    std::erase_if(files, [](const WrittenFile& file) {
        return !file.resultMask.empty() && file.resultMask.find('1') == std::string::npos;
    });
}

std::vector<PrintedNumber> resultsInFiles(const Trace& reference, CellType type) {
    std::vector<PrintedNumber> results;
    for (const WrittenFile& file : reference.program.value().writtenFiles) {
        const std::string contents = contentsOf(&file);
        const std::string& mask = file.resultMask;
        if (file.isText) {
            const NumbersOfText text(contents);
            for (std::size_t i = 0; i < std::min(mask.size(), text.numbers.size()); ++i)
                if (mask[i] == '1')
                    results.push_back(text.numbers[i]);
            continue;
        }
        for (std::size_t end = std::min(mask.size(), contents.size()); end >= sizeOf(type);
             end -= sizeOf(type))
            if (const std::size_t at = end - sizeOf(type); mask.find('1', at) < end)
                results.push_back({cellValue(type, std::as_bytes(std::span(contents)).subspan(at), 0)});
    }
    return results;
}

AnswerVerdict compareResultFiles(const Trace& own, const Trace& reference) {
    const Buffer cells = toleranceOfResults(reference);
    AnswerVerdict worst;
    for (const WrittenFile& wanted : reference.program.value().writtenFiles) {
        const WrittenFile* file = fileNamed(own, wanted.name);
        AnswerVerdict verdict =
            file == nullptr
                ? AnswerVerdict{FileKind::Unknown, "is missing, in which the reference leaves results"}
            : !file->contents || !wanted.contents
                ? AnswerVerdict{FileKind::Unknown,
                                "is beyond the " + limitText(kMostComparedFileBytes) + " that are compared"}
            : wanted.isText ? compareTexts(wanted, contentsOf(file), cells)
                            : compareBytes(wanted, contentsOf(file), cells);
        if (verdict.kind == FileKind::Different)
            return {verdict.kind, "Its file " + wanted.name + " " + verdict.remark + "."};
        if (verdict.kind == FileKind::Unknown)
            verdict.remark = "Its file " + wanted.name + " " + verdict.remark + ". That cannot be judged.";
        if (worst.kind != FileKind::Unknown)
            worst = std::move(verdict);
    }
    return worst;
}

} // namespace blockscope
