#include "gpu/ptx/passes/matrix_tiles.h"

#include "gpu/ptx/passes/definitions.h"
#include "gpu/ptx/passes/lowering.h"
#include "gpu/ptx/passes/matrix_form.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

namespace blockscope::ptx {
namespace {

constexpr std::int64_t kWholeWarp = 0xffffffff;
constexpr std::int64_t kRowAlignmentBytes = 16;

bool isTileAccess(const Instruction& instruction) {
    return (instruction.opcode == "wmma" && !instruction.has("mma")) ||
           ((instruction.opcode == "ldmatrix" || instruction.opcode == "stmatrix") &&
            instruction.has("m8n8"));
}

bool isTileLoad(const Instruction& instruction) {
    return isTileAccess(instruction) && (instruction.has("load") || instruction.opcode == "ldmatrix");
}

bool isMatrixInstruction(const Instruction& instruction) {
    return isTileAccess(instruction) || instruction.opcode == "wmma" || instruction.opcode == "mma" ||
           instruction.opcode == "movmatrix";
}

class TileLowering : Lowering {
public:
    explicit TileLowering(const FlatKernel& kernel)
        : Lowering(kernel), m_code(kernel.code), m_definitions(kernel) {
        for (const Instruction& instruction : m_code)
            if (instruction.opcode == "bra")
                m_targets.insert(kernel.targetOf(instruction));
    }

    FlatKernel run() {
        // `movmatrix` came with 7.8, and every driver that runs CUDA 12 takes that.
        if (std::atoi(flat.version.c_str()) < 8)
            flat.version = "7.8";
        rewrite([this](std::size_t index) {
            m_index = index;
            m_isWhole &= !m_targets.contains(index);
            const bool isGuarded = current.guard.has_value();
            isMatrixInstruction(current) ? withoutGuard([this] { lower(); }) : keep();
            m_isWhole &= !isGuarded;
        });
        return std::move(flat);
    }

private:
    /// A tile's load or store, and what is left to do after its accesses.
    struct Transfer {
        bool isLoad = false;
        std::string prefix;
        Operand isValid;
        /// Each a result and its source.
        std::vector<std::pair<Operand, Operand>> transposes;
        std::vector<std::pair<Operand, Operand>> copies;
    };

    void require(bool isWellFormed) const {
        if (!isWellFormed)
            refuse("'" + current.fullName() + "' has operands that do not fit it");
    }

    void lower() {
        if (!isTileAccess(current)) {
            if (!m_isWhole)
                requireWholeWarp(op("mov.b64", {static_cast<std::int64_t>(m_index)}),
                                 "report.partial_product");
            return current.opcode == "wmma" ? lowerProduct() : keep();
        }
        require(current.operands.size() >= 2 &&
                addressOf(current) == &current.operands[isTileLoad(current) ? 1 : 0]);
        // The warp's lanes access a tile as one, so they meet before and after it.
        if (!std::exchange(m_hasMet, false))
            meet();
        Transfer transfer{isTileLoad(current), isTileLoad(current) ? "ld" : "st"};
        current.opcode == "wmma" ? lowerFragment(transfer) : lowerRows(transfer);
        const Instruction* next = nextTileAccess();
        m_hasMet = next != nullptr && transfer.isLoad && isTileLoad(*next);
        if (next == nullptr)
            meet();
        for (const auto& [to, from] : transfer.transposes)
            transpose(to, from);
        for (const auto& [to, from] : transfer.copies)
            put("mov.b32", {to, from});
    }

    void meet() { emitCheck("bar.warp.sync", {Operand::integer(kWholeWarp)}); }

    /// Null unless one follows with nothing but arithmetic before it.
    [[nodiscard]] const Instruction* nextTileAccess() const {
        for (std::size_t i = m_index + 1; i < m_code.size() && !m_code[m_index].guard; ++i) {
            if (m_targets.contains(i) || m_code[i].guard)
                break;
            if (isTileAccess(m_code[i]))
                return &m_code[i];
            if (hasEffect(m_code[i]))
                break;
        }
        return nullptr;
    }

    /// Ends the lanes unless all 32 bring the same `value`, since a GPU might hang at what follows.
    void requireWholeWarp(const Operand& value, std::string_view report) {
        const Operand lanes = op("match.any.sync.b64", {value, kWholeWarp});
        // Where no barrier of the warp comes first, this is the call that its lanes are seen to wait in.
        if (!isTileAccess(current)) {
            flat.code.back().standsFor.clear();
            flat.code.back().author = Author::Check;
        }
        const Operand isPartial = op("setp.ne.u32", {lanes, kWholeWarp});
        emitCheck(report, {lanes}, isPartial);
        emitCheck("exit", {}, isPartial);
        m_isWhole = true;
    }

    void transpose(const Operand& to, const Operand& from) {
        put("movmatrix.sync.aligned.m8n8.trans.b16", {to, from});
    }

    /// Moves `data`, or if it `isTransposed` the lane's share of the transposed part.
    void transferWord(Transfer& transfer, const Operand& data, const Operand& address, bool isTransposed) {
        const Operand word = isTransposed ? newRegister("b32") : data;
        if (isTransposed && transfer.isLoad)
            transfer.transposes.emplace_back(data, word);
        else if (isTransposed)
            transpose(word, op("mov.b32", {data}));
        transferElements(transfer, {word}, "b32", address);
    }

    void transferElements(const Transfer& transfer, const std::vector<Operand>& data, const std::string& type,
                          const Operand& address) {
        const std::string name = transfer.prefix + (data.size() > 1 ? ".v2." : ".") + type;
        const Operand values = data.size() > 1 ? vectorOf(data) : data.front();
        if (!transfer.isLoad)
            return static_cast<void>(standIn(name, {address, values}, transfer.isValid));
        for (const Operand& result : data)
            put(type == "f64" ? "mov.b64" : "mov.b32", {result, 0});
        standIn(name, {values, address}, transfer.isValid);
    }

    Operand laneGroup() { return op("shr.u32", {op("mov.u32", {Operand::named("%laneid")}), 2}); }
    Operand laneInGroup() { return op("and.b32", {op("mov.u32", {Operand::named("%laneid")}), 3}); }

    /// `ldmatrix` and `stmatrix`: lane 8i + g names row g of part i.
    void lowerRows(Transfer& transfer) {
        const std::vector<Operand> data = elementsOf(current.operands[transfer.isLoad ? 0 : 1]);
        if (!m_isWhole)
            requireWholeWarp(op("mov.b64", {static_cast<std::int64_t>(m_index)}), "report.partial_product");
        Operand own = valueOf(*addressOf(current), spaceOf(current));
        own = op("cvt.u32.u64", {spaceOf(current) == Space::Generic ? op("cvta.to.shared.u64", {own}) : own});
        const Operand group = laneGroup();
        const Operand excess = op("and.b32", {own, kRowAlignmentBytes - 1});
        emitCheck("report.tile_start", {excess},
                  op("setp.ne.and.u32", {excess, 0, op("setp.lt.u32", {group, 2 * std::ssize(data)})}));
        const Operand quarter = op("shl.b32", {laneInGroup(), 2});
        transfer.prefix += ".shared";
        std::vector<Operand> rows;
        rows.reserve(data.size());
        for (std::int64_t i = 0; i < std::ssize(data); ++i)
            rows.push_back(op("shfl.sync.idx.b32", {own, op("add.u32", {group, 8 * i}), 31, kWholeWarp}));
        for (std::size_t i = 0; i < data.size(); ++i) {
            transfer.isValid = op("setp.eq.u32", {op("and.b32", {rows[i], kRowAlignmentBytes - 1}), 0});
            transferWord(transfer, data[i], at(op("add.u32", {rows[i], quarter})), current.has("trans"));
        }
    }

    /// Returns the predicate that the tile may be accessed. A load may repeat one row.
    Operand checkTile(const Operand& start, const Operand& stride, int width, int bits, bool isLoad) {
        requireWholeWarp(op("xor.b64", {start, op("shl.b64", {op("cvt.u64.u32", {stride}), 44})}),
                         "report.partial_tile");
        const std::int64_t multiple = std::min<std::int64_t>(kRowAlignmentBytes * 8 / bits, width);
        const Operand excess = op("and.b32", {op("cvt.u32.u64", {start}), multiple * bits / 8 - 1});
        Operand isAligned = op("setp.eq.u32", {excess, 0});
        emitCheck("report.tile_start", {excess}, negated(isAligned));
        const std::optional<std::uint64_t> known =
            current.operands.size() > 2 ? m_definitions.constantOf(current.operands[2]) : width;
        if (known && *known % multiple == 0 && static_cast<std::int32_t>(*known) >= width)
            return isAligned;
        const Operand isMultiple = op("setp.eq.u32", {op("and.b32", {stride, multiple - 1}), 0});
        Operand isLong = op("setp.ge.u32", {stride, width});
        if (isLoad)
            isLong = op("setp.eq.or.u32", {stride, 0, isLong});
        emitCheck("report.tile_stride", {stride, Operand::integer(multiple)}, negated(isMultiple));
        emitCheck("report.tile_overlap", {stride, Operand::integer(width)},
                  op("and.pred", {op("not.pred", {isLong}), isMultiple}));
        return op("and.pred", {op("and.pred", {isAligned, isMultiple}), isLong});
    }

    /// `wmma.load` and `wmma.store`
    void lowerFragment(Transfer& transfer) {
        const MatrixForm form(current);
        require(form.types.size() == 1 && form.m != 0);
        const Fragment fragment(form, current.has("a") ? 'a' : current.has("b") ? 'b' : 'c', form.types[0]);
        const Operand data = vectorOf(elementsOf(current.operands[transfer.isLoad ? 0 : 1]));
        const int bits = fragment.type.bits;
        const bool isAlongLines = current.has("row") == fragment.linesAreRows;
        require(fragment.registerCount() > 0 && data.items.size() >= fragment.registerCount() &&
                (isAlongLines || bits >= 8));
        const int width = isAlongLines ? fragment.across * 4 * fragment.perLane : fragment.down * 8;
        const Operand stride =
            op("mov.u32", {current.operands.size() > 2 ? Input(current.operands[2]) : width});
        const Operand start = valueOf(*addressOf(current), spaceOf(current));
        transfer.isValid = checkTile(start, stride, width, bits, transfer.isLoad);
        if (const Space space = spaceOf(current); space != Space::Generic)
            transfer.prefix += "." + std::string(nameOf(space));
        const Operand pitch =
            bits >= 8 ? op("mul.lo.u32", {stride, bits / 8}) : op("div.u32", {stride, 8 / bits});
        if (isAlongLines || bits == 16)
            transferQuarters(transfer, fragment, data, {start, pitch}, !isAlongLines);
        else
            transferSingly(transfer, fragment, data, {start, pitch});
        // A fragment of halves always has eight registers, and repeats itself to fill them.
        for (std::size_t i = fragment.registerCount(); transfer.isLoad && i < data.items.size(); ++i)
            transfer.copies.emplace_back(data.items[i], data.items[i % fragment.registerCount()]);
    }

    struct Rows {
        Operand start;
        Operand pitchBytes;
    };
    /// The place of a lane's first element.
    Rows offsetBy(const Rows& tile, const Operand& row, const Operand& column, int columnBytes) {
        const Operand first = op("mad.wide.u32", {row, tile.pitchBytes, tile.start});
        return {op("mad.wide.u32", {column, columnBytes, first}), tile.pitchBytes};
    }
    Operand addressIn(const Rows& rows, int row, int offsetBytes) {
        return at(row == 0 ? rows.start : op("mad.wide.u32", {rows.pitchBytes, row, rows.start}),
                  offsetBytes);
    }
    static std::string accessTypeOf(MatrixType type) {
        return type.name == "f64" ? "f64" : type.name.ends_with("f32") ? "f32" : "b32";
    }

    /// Each lane accesses a quarter of a part's row in memory at once.
    void transferQuarters(Transfer& transfer, const Fragment& fragment, const Operand& data, const Rows& tile,
                          bool isTransposed) {
        const int quarterBytes = fragment.perLane * fragment.type.bits / 8;
        const Rows own = offsetBy(tile, laneGroup(), laneInGroup(), quarterBytes);
        for (int y = 0; y < fragment.down; ++y) {
            for (int x = 0; x < fragment.across; ++x) {
                const std::vector<Operand> part = fragment.registersOf(data, y, 1, x, 1).items;
                const Operand address =
                    addressIn(own, 8 * (isTransposed ? x : y), 4 * quarterBytes * (isTransposed ? y : x));
                if (isTransposed)
                    transferWord(transfer, part.front(), address, true);
                else
                    transferElements(transfer, part, accessTypeOf(fragment.type), address);
            }
        }
    }

    /// A lane's elements lie in different rows in memory.
    void transferSingly(const Transfer& transfer, const Fragment& fragment, const Operand& data,
                        const Rows& tile) {
        const int sizeBytes = fragment.type.bits / 8;
        const Rows own =
            offsetBy(tile, op("mul.lo.u32", {laneInGroup(), fragment.perLane}), laneGroup(), sizeBytes);
        for (int part = 0; part < fragment.down * fragment.across; ++part) {
            const int y = part / fragment.across;
            const int x = part % fragment.across;
            const std::vector<Operand> words = fragment.registersOf(data, y, 1, x, 1).items;
            for (int i = 0; i < fragment.perLane; ++i) {
                const Operand address = addressIn(own, 4 * fragment.perLane * x + i, 8 * y * sizeBytes);
                if (sizeBytes > 1) {
                    transferElements(transfer, {words[i]}, accessTypeOf(fragment.type), address);
                    continue;
                }
                const Operand byte = newRegister("b32");
                transferElements(transfer, {byte}, "u8", address);
                put("bfi.b32", {words[0], byte, i == 0 ? Input(0) : words[0], std::int64_t{8} * i, 8});
            }
        }
    }

    Operand widened(const Operand& halves) {
        Operand singles = vectorOf({});
        for (const Operand& pair : halves.items) {
            const Operand parts = vectorOf({newRegister("b16"), newRegister("b16")});
            put("mov.b32", {parts, op("mov.b32", {pair})});
            for (const Operand& half : parts.items)
                singles.items.push_back(op("cvt.f32.f16", {half}));
        }
        return singles;
    }

    Operand newRegisters(std::size_t count) {
        Operand added = vectorOf({});
        while (added.items.size() < count)
            added.items.push_back(newRegister("b32"));
        return added;
    }

    /// `wmma.mma`. An `mma` has one type for C and D, so a mixed product is one of floats.
    void lowerProduct() {
        MatrixForm form(current);
        require(form.types.size() == 4 && form.m != 0 && current.operands.size() == 4);
        std::vector<Operand> operands = current.operands;
        const bool narrows = form.types[0].bits < form.types[3].bits;
        if (form.types[0].bits > form.types[3].bits)
            operands[3] = widened(operands[3]);
        if (narrows) {
            operands[0] = newRegisters(2 * operands[0].items.size());
            form.types[0] = form.types[3];
        }
        multiply(form, operands);
        for (std::size_t i = 0; narrows && i < current.operands[0].items.size(); ++i)
            put("mov.b32", {current.operands[0].items[i],
                            vectorOf({op("cvt.rn.f16.f32", {operands[0].items[2 * i]}),
                                      op("cvt.rn.f16.f32", {operands[0].items[2 * i + 1]})})});
    }

    [[nodiscard]] std::string nameOfProduct(const MatrixForm& form, int rows, int depth) const {
        const auto kept = [this](std::initializer_list<const char*> modifiers) {
            std::string text;
            for (const char* modifier : modifiers)
                text += current.has(modifier) ? std::string(".") + modifier : "";
            return text;
        };
        const std::string sum = "." + std::string(form.types[0].name);
        const std::string factor = "." + std::string(form.types[1].name);
        return "mma.sync.aligned.m" + std::to_string(rows) + "n8k" + std::to_string(depth) + ".row.col" +
               (form.types[0].isInteger() ? kept({"satfinite"}) : "") + sum + factor + factor + sum +
               kept({"xor", "and", "popc", "rz", "rm", "rp"});
    }

    void multiply(const MatrixForm& form, const std::vector<Operand>& operands) {
        const bool swaps = form.m < form.n;
        const Fragment left(form, swaps ? 'b' : 'a', form.types[1]);
        const Fragment right(form, swaps ? 'a' : 'b', form.types[1]);
        const Fragment sum(form, 'c', form.types[0]);
        const Operand& lefts = operands[swaps ? 2 : 1];
        const Operand& rights = operands[swaps ? 1 : 2];
        const int down = form.types[1].isInteger() || form.types[1].bits == 64 ? 1 : 2;
        require(left.across > 0 && left.down % down == 0 && lefts.items.size() >= left.registerCount() &&
                rights.items.size() >= right.registerCount() &&
                operands[0].items.size() == sum.registerCount() &&
                operands[3].items.size() == sum.registerCount());
        // Turing multiplies halves 8 deep, and an H100 takes a `wmma` of `.tf32` 4 deep.
        const bool isTuring = std::atoi(flat.target.c_str() + flat.target.find('_') + 1) < 80;
        const int across = isTuring || form.types[1].name == "tf32" ? 1 : left.across;
        const std::string name = nameOfProduct(form, 8 * down, form.k * across / left.across);
        for (int y = 0; y < sum.down; y += down) {
            for (int x = 0; x < sum.across; ++x) {
                const Operand result = sum.registersOf(operands[0], y, down, x, 1);
                for (int step = 0; step < left.across; step += across)
                    standIn(name, {result, left.registersOf(lefts, y, down, step, across),
                                   right.registersOf(rights, x, 1, step, across),
                                   step == 0 ? sum.registersOf(operands[3], y, down, x, 1) : result});
            }
        }
    }

    const std::vector<Instruction>& m_code;
    Definitions m_definitions;
    std::set<std::size_t> m_targets;
    std::size_t m_index = 0;
    /// On every way here, a check has just shown that all 32 lanes take it.
    bool m_isWhole = false;
    /// The lanes have met, and have only loaded tiles since.
    bool m_hasMet = false;
};

} // namespace

std::optional<FlatKernel> withMatrixTilesLowered(const FlatKernel& kernel) {
    if (std::ranges::none_of(kernel.code, isMatrixInstruction))
        return std::nullopt;
    return TileLowering(kernel).run();
}

} // namespace blockscope::ptx
