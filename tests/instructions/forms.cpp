#include "tests/instructions/forms.h"

#include <sstream>

namespace blockscope::instructions {
namespace {

using enum Domain;
using Names = std::vector<std::string>;

/// Every choice of one alternative from each word: "add .rn|.rz |.ftz" gives four names.
Names spellings(const std::string& pattern) {
    Names names{""};
    std::istringstream words(pattern);
    for (std::string word; words >> word;) {
        Names longer;
        for (const std::string& name : names) {
            std::istringstream alternatives(word);
            for (std::string alternative; std::getline(alternatives, alternative, '|');)
                longer.push_back(name + alternative);
        }
        names = std::move(longer);
    }
    return names;
}

/// The domain of the type that `name` ends with. PTX keeps 8-bit values in wider registers.
Domain domainOf(const std::string& name) {
    const std::string type = name.substr(name.rfind('.') + 1);
    if (type == "pred")
        return Predicate;
    if (type.starts_with("f16"))
        return type == "f16" ? Half : HalfPair;
    if (type.starts_with("bf16"))
        return type == "bf16" ? BFloat : BFloatPair;
    if (type[0] == 'f')
        return type == "f32" ? Float32 : Float64;
    return type.ends_with("64") ? Int64 : type.ends_with("32") ? Int32 : Int16;
}

/// In a signature, T is the instruction's last type, D the one before it, and W twice as wide as T.
Domain domainOf(char letter, const std::string& name) {
    switch (letter) {
    case 'T':
        return domainOf(name);
    case 'D':
        return domainOf(name.substr(0, name.rfind('.')));
    case 'W':
        return domainOf(name) == Int16 ? Int32 : Int64;
    case 'R':
        return domainOf(name) == Int32 ? Repeating32 : Repeating64;
    case 'p':
        return Predicate;
    case 'n':
        return BitCount;
    case 'c':
        return ShuffleControl;
    case 'h':
        return Int16;
    default:
        return Int32;
    }
}

class FormList {
public:
    /// `signature` is the results, "=", then the inputs, a letter each; `i` is 32 bits. In `code`, # is the
    /// instruction and ~ its last type. Without `code`, the operands are in the signature's order.
    void add(const std::string& pattern, const std::string& signature, const std::string& code = "",
             const std::string& note = "") {
        const std::string suffix = note.empty() ? "" : " (" + note + ")";
        for (const std::string& name : spellings(pattern)) {
            Form form{.name = name + suffix, .target = target};
            const std::size_t equals = signature.find('=');
            std::string plainCode = "# $0";
            for (const char letter : signature.substr(0, equals))
                form.results.push_back(domainOf(letter, name));
            for (const char letter : signature.substr(equals + 1)) {
                plainCode += std::string(", $") + static_cast<char>('a' + form.inputs.size());
                form.inputs.push_back(domainOf(letter, name));
            }
            for (const char c : code.empty() ? plainCode + ";" : code)
                form.code += c == '#' ? name : c == '~' ? name.substr(name.rfind('.')) : std::string(1, c);
            forms.push_back(std::move(form));
        }
    }

    std::vector<Form> forms;
    std::uint32_t target = 75;
};

void addIntegerForms(FormList& list) {
    const std::string types = " .u16|.u32|.u64|.s16|.s32|.s64";
    list.add("add|sub|mul.lo|mul.hi|div|rem|min|max" + types, "T=TT");
    list.add("mad.lo|mad.hi|sad" + types, "T=TTT");
    list.add("mul.wide .u16|.u32|.s16|.s32", "W=TT");
    list.add("mad.wide .u16|.u32|.s16|.s32", "W=TTW");
    list.add("add|sub .sat.s32", "T=TT");
    list.add("mad|mad24 .hi.sat.s32", "T=TTT");
    list.add("mul24 .lo|.hi .u32|.s32", "T=TT");
    list.add("mad24 .lo|.hi .u32|.s32", "T=TTT");
    list.add("abs|neg .s16|.s32|.s64", "T=T");
    list.add("dp4a|dp2a.lo|dp2a.hi .u32|.s32 .u32|.s32", "T=TTT");
    list.add("vabsdiff2|vabsdiff4 .u32 .u32.u32|.s32.s32 |.add", "i=iii");

    const std::string wide = " .u32|.s32|.u64|.s64";
    const std::string carryOut = " addc.u32 $1, 0, 0;";
    const std::string borrowOut = " subc.u32 $1, 0, 0;";
    list.add("add.cc" + wide, "Ti=TT", "# $0, $a, $b;" + carryOut);
    list.add("sub.cc" + wide, "Ti=TT", "# $0, $a, $b;" + borrowOut);
    list.add("sub.cc.u32", "Ti=TT", "# $0, $a, $b;" + carryOut, "then addc");
    list.add("add.cc.u32", "Ti=TT", "# $0, $a, $b;" + borrowOut, "then subc");
    list.add("mad .lo|.hi .cc" + wide, "Ti=TTT", "# $0, $a, $b, $c;" + carryOut);
    list.add("addc |.cc" + wide, "Ti=TTi", "add.cc.u32 $1, $c, 0x80000000; # $0, $a, $b;" + carryOut);
    list.add("subc |.cc" + wide, "Ti=TTi", "sub.cc.u32 $1, $c, 0x80000000; # $0, $a, $b;" + borrowOut);
    list.add("madc .lo|.hi |.cc" + wide, "Ti=TTTi",
             "add.cc.u32 $1, $d, 0x80000000; # $0, $a, $b, $c;" + carryOut);
}

void addBitForms(FormList& list) {
    list.add("and|or|xor .pred|.b16|.b32|.b64", "T=TT");
    list.add("not|mov .pred|.b16|.b32|.b64", "T=T");
    list.add("cnot .b16|.b32|.b64", "T=T");
    list.add("shl .b16|.b32|.b64", "T=Tn");
    list.add("shr .b16|.b32|.b64|.u16|.u32|.u64|.s16|.s32|.s64", "T=Tn");
    list.add("shf .l|.r .clamp|.wrap .b32", "T=TTn");
    list.add("popc|clz .b32|.b64", "i=T");
    list.add("brev .b32|.b64", "T=T");
    list.add("bfind |.shiftamt .u32|.u64|.s32|.s64", "i=T");
    list.add("bfe .u32|.u64|.s32|.s64", "T=Tnn");
    list.add("bfi .b32|.b64", "T=TTnn");
    list.add("fns.b32", "T=Tni",
             "{ .reg .b32 base, n; and.b32 base, $b, 31; rem.s32 n, $c, 9; # $0, $a, base, n; }");
    list.add("bmsk .clamp|.wrap .b32", "T=nn");
    list.add("szext .clamp|.wrap .u32|.s32", "T=Tn");
    list.add("prmt.b32 |.f4e|.b4e|.rc8|.ecl|.ecr|.rc16", "i=iii");
    for (const std::string table : {"0x00", "0x1a", "0x80", "0x96", "0xca", "0xe8", "0xff"})
        list.add("lop3.b32", "T=TTT", "# $0, $a, $b, $c, " + table + ";", table);
    list.add("mov.b32", "T=hh", "# $0, {$a, $b};", "join");
    list.add("mov.b64", "T=ii", "# $0, {$a, $b};", "join two");
    list.add("mov.b64", "T=hhhh", "# $0, {$a, $b, $c, $d};", "join four");
    list.add("mov.b32", "hh=T", "# {$0, $1}, $a;", "split");
    list.add("mov.b64", "ii=T", "# {$0, $1}, $a;", "split in two");
    list.add("mov.b64", "hhhh=T", "# {$0, $1, $2, $3}, $a;", "split in four");
}

void addFloatForms(FormList& list) {
    const std::string rounded = " .rn|.rz|.rm|.rp ";
    const std::string everyType = ".f32|.ftz.f32|.sat.f32|.ftz.sat.f32|.f64";
    const std::string unsaturated = ".f32|.ftz.f32|.f64";
    list.add("add|sub|mul |.rn|.rz|.rm|.rp " + everyType, "T=TT");
    list.add("fma|mad" + rounded + everyType, "T=TTT");
    list.add("div" + rounded + unsaturated, "T=TT");
    list.add("rcp|sqrt" + rounded + unsaturated, "T=T");
    list.add("min|max " + unsaturated, "T=TT");
    list.add("abs|neg " + unsaturated, "T=T");
    list.add("copysign .f32|.f64", "T=TT");
    list.add("div .approx|.full |.ftz .f32", "T=TT");
    list.add("rcp|sqrt|rsqrt|sin|cos|lg2|ex2 .approx |.ftz .f32", "T=T");
    list.add("tanh.approx.f32|rcp.approx.ftz.f64|rsqrt.approx.f64|rsqrt.approx.ftz.f64", "T=T");
    list.add("mul.f32", "T=T", "# $0, $a, 0d3FB999999999999A;", "double constant");
    list.add("mul .f32|.f64", "T=T", "# $0, $a, -0.1;", "decimal constant");
}

void addComparisonForms(FormList& list) {
    const std::string ordered = " .eq|.ne|.lt|.le|.gt|.ge";
    const std::string floats = " .f32|.ftz.f32|.f64";
    list.add("setp .eq|.ne .b16|.b32|.b64", "p=TT");
    list.add("setp" + ordered + " .s16|.s32|.s64", "p=TT");
    list.add("setp" + ordered + "|.lo|.ls|.hi|.hs .u16|.u32|.u64", "p=TT");
    list.add("setp" + ordered + "|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan" + floats, "p=TT");
    list.add("setp.le .s32|.f32", "pp=TT", "# $0|$1, $a, $b;", "two results");
    list.add("setp.lt .and|.or|.xor .s32|.u64|.f32", "pp=TTp", "# $0|$1, $a, $b, $c;");
    list.add("setp.lt .and|.or|.xor .s32|.u64|.f32", "pp=TTp", "# $0|$1, $a, $b, !$c;", "negated");
    list.add("set .eq|.lt|.ge .u32|.s32|.f32 .u16|.s16|.u32|.s32|.u64|.s64|.f32|.f64", "i=TT");
    list.add("set .gtu|.ne|.nan .ftz .u32|.f32 .f32", "i=TT");
    list.add("set.gt .and|.or|.xor .u32|.f32 .s32|.f64", "i=TTp");
    list.add("selp .b16|.b32|.b64|.u16|.u32|.u64|.s16|.s32|.s64|.f32|.f64", "T=TTp");
    list.add("slct .b16|.u32|.s64|.f32|.f64 .s32|.f32", "D=DDT");
    list.add("slct.ftz .b16|.u32|.s64|.f32|.f64 .f32", "D=DDT");
    list.add("testp .finite|.infinite|.number|.notanumber|.normal|.subnormal .f32|.f64", "p=T");
}

/// ptxas refuses `.sat` where the destination holds every value of the source.
bool canSaturate(const std::string& to, const std::string& from) {
    const int toBits = std::stoi(to.substr(2));
    const int fromBits = std::stoi(from.substr(2));
    return to[1] == from[1] ? toBits < fromBits : to[1] == 'u' || toBits <= fromBits;
}

void addConversionForms(FormList& list) {
    const std::string integers = " .u8|.u16|.u32|.u64|.s8|.s16|.s32|.s64 ";
    const std::string rounded = "cvt .rn|.rz|.rm|.rp ";
    const std::string whole = "cvt .rni|.rzi|.rmi|.rpi ";
    list.add("cvt" + integers + integers, "D=T");
    for (const std::string& to : spellings(integers))
        for (const std::string& from : spellings(integers))
            if (canSaturate(to, from))
                list.add(std::string("cvt.sat").append(to).append(from), "D=T");
    list.add("cvt .u8|.s8|.u16|.s16 .s32", "i=T", "", "into a wider register");
    list.add("cvt.s32 .u8|.s8|.u16|.s16", "i=i", "", "from a wider register");
    list.add(rounded + ".f32|.f64" + integers, "D=T");
    list.add("cvt.rn .sat.f32|.ftz.f32|.sat.f64" + integers, "D=T");
    list.add(whole + integers + ".f32|.f64", "D=T");
    list.add(whole + ".ftz" + integers + ".f32", "D=T");
    list.add("cvt.rzi.sat" + integers + ".f32|.f64", "D=T");
    list.add("cvt |.rni|.rzi|.rmi|.rpi |.ftz |.sat .f32.f32", "D=T");
    list.add("cvt |.rni|.rzi|.rmi|.rpi |.sat .f64.f64", "D=T");
    list.add("cvt |.ftz |.sat .f64.f32", "D=T");
    list.add(rounded + "|.ftz |.sat .f32.f64", "D=T");
}

/// `qualifier` is the space that the atomic names; without one its address is generic.
void addAtomicForms(FormList& list, const std::string& space, const std::string& qualifier) {
    const std::string reductions = " .add.u32|.add.s32|.add.u64|.add.f32|.add.f64|.inc.u32|.dec.u32|"
                                   ".min.u32|.min.s32|.min.u64|.min.s64|.max.u32|.max.s32|.max.u64|.max.s64|"
                                   ".and.b32|.and.b64|.or.b32|.or.b64|.xor.b32|.xor.b64";
    const std::string cell = "[%" + space + "]";
    const std::string target = qualifier.empty() ? "[%generic_" + space + "]" : cell;
    const std::string before = "st." + space + "~ " + cell + ", $a; ";
    const std::string after = " ld." + space + "~ $0, " + cell + ";";
    const std::string note = qualifier.empty() ? space : "";
    list.add("atom" + qualifier + reductions + "|.exch.b32|.exch.b64", "TT=TT",
             before + "# $1, " + target + ", $b;" + after, note);
    list.add("atom" + qualifier + ".cas .b16|.b32|.b64", "TT=TTT",
             before + "# $1, " + target + ", $b, $c;" + after, note);
    list.add("red" + qualifier + reductions, "T=TT", before + "# " + target + ", $b;" + after, note);
}

void addWarpForms(FormList& list) {
    const std::string shuffles = "shfl.sync .up|.down|.bfly|.idx .b32";
    list.add(shuffles, "Tp=Tnc", "# $0|$1, $a, $b, $c, -1;");
    list.add("shfl.sync .down|.idx .b32", "T=Tn", "# $0, $a, $b, 0x101f, %half;", "half warps");
    list.add("shfl.sync.up.b32", "T=Tn", "# $0, $a, $b, 0x1000, %half;", "half warps");
    for (const std::string mask : {"-1", "%half"}) {
        const std::string votes = "vote.sync .all.pred|.any.pred|.uni.pred|.ballot.b32";
        list.add(votes, "T=p", "# $0, $a, " + mask + ";", "mask " + mask);
        list.add(votes, "T=p", "# $0, !$a, " + mask + ";", "negated, mask " + mask);
        list.add("match.any.sync .b32|.b64", "i=R", "# $0, $a, " + mask + ";", "mask " + mask);
        list.add("match.all.sync .b32|.b64", "ip=R", "# $0|$1, $a, " + mask + ";", "mask " + mask);
    }
    list.add("bar.red .popc.u32|.and.pred|.or.pred", "T=p", "# $0, 0, $a;");
    list.add("bar.red .popc.u32|.and.pred|.or.pred", "T=p", "# $0, 0, !$a;", "negated");
    for (const std::string relation : {"eq", "lt", "le", "gt", "ge"})
        list.add("mov.u32", "T=", "# $0, %lanemask_" + relation + ";", "lanemask_" + relation);
}

void addHalfForms(FormList& list) {
    const std::string halves = " .f16|.f16x2";
    list.add("add|sub|mul |.ftz|.sat" + halves, "T=TT");
    list.add("fma.rn |.ftz|.sat" + halves, "T=TTT");
    list.add("abs|neg |.ftz" + halves, "T=T");
    list.add("setp .eq|.ne|.lt|.ge|.gtu|.nan|.lt.ftz .f16", "p=TT");
    list.add("setp .eq|.leu .f16x2", "pp=TT", "# $0|$1, $a, $b;");
    list.add("setp.lt .and|.xor .f16x2", "pp=TTp", "# $0|$1, $a, $b, !$c;");
    list.add("set .eq|.ltu|.nan .f16.f16|.f16x2.f16x2|.u32.f16x2|.u32.f16|.s16.f16|.f16.f32", "D=TT");
    list.add("set.lt.f16.s32", "D=TT");
    list.add("cvt .rn|.rz|.rm|.rp .f16 .f32|.f64|.s16|.u16|.s32|.u32|.s64|.u64", "D=T");
    list.add("cvt.rn .ftz|.sat .f16.f32", "D=T");
    list.add("cvt .f32|.f64|.ftz.f32|.sat.f32 .f16", "D=T");
    list.add("cvt .rni|.rzi|.rmi|.rpi .f16|.s8|.u8|.s16|.u16|.s32|.u32|.s64|.u64 .f16", "D=T");
    list.add("ex2|tanh .approx" + halves, "T=T");
    for (const std::string space : {"global", "shared"}) {
        for (const std::string bits : {"16", "32"}) {
            const std::string cell = space + ".b" + bits + " ";
            list.add("atom." + space + ".add.noftz" + (bits == "16" ? ".f16" : ".f16x2"), "TT=TT",
                     "st." + cell + "[%" + space + "], $a; # $1, [%" + space + "], $b; ld." + cell +
                         "$0, [%" + space + "];");
        }
    }
}

/// Sums that ptxas fuses with their products, and one that it does not. The factors come from volatile loads,
/// so that no two forms share a product.
void addFusedForms(FormList& list) {
    for (const auto& [type, bits] :
         {std::pair{".f32", ".b32"}, {".f64", ".b64"}, {".f16", ".b16"}, {".f16x2", ".b32"}}) {
        const std::string start = std::string("{ .reg ") + bits + " x, p, q; st.volatile.shared" + bits +
                                  " [%shared], $a; ld.volatile.shared" + bits +
                                  " x, [%shared]; mul~ p, x, $b; ";
        const std::string sums = std::string("add|sub ") + type;
        list.add(sums, "T=TTT", start + "# $0, p, $c; }", "product first");
        list.add(sums, "T=TTT", start + "# $0, $c, p; }", "product second");
        list.add(sums, "T=TTT", start + "mul~ q, x, $c; # $0, q, p; }", "two products");
        list.add(sums, "TT=TTT", start + "# $0, p, $c; mov" + bits + " $1, p; }", "product kept");
    }
}

void addAmpereForms(FormList& list) {
    list.target = 80;
    list.add("min|max |.NaN .f16|.f16x2|.bf16|.bf16x2", "T=TT");
    list.add("min|max .NaN.f32", "T=TT");
    list.add("fma.rn |.relu .bf16|.bf16x2", "T=TTT");
    list.add("fma.rn.relu .f16|.f16x2", "T=TTT");
    list.add("abs|neg .bf16|.bf16x2", "T=T");
    list.add("cvt .rn|.rz .bf16.f32", "D=T");
    list.add("cvt.rn.relu .f16|.bf16 .f32", "D=T");
    list.add("cvt .rn|.rz .f16x2|.bf16x2 .f32", "D=TT");
    list.add("cvt.f32.bf16", "D=T");
    for (const std::string mask : {"-1", "%half"})
        list.add("redux.sync .add.u32|.min.u32|.min.s32|.max.u32|.max.s32|.and.b32|.or.b32|.xor.b32", "T=T",
                 "# $0, $a, " + mask + ";", "mask " + mask);
}

} // namespace

const std::vector<Form>& allForms() {
    static const std::vector<Form> forms = [] {
        FormList list;
        addIntegerForms(list);
        addBitForms(list);
        addFloatForms(list);
        addComparisonForms(list);
        addConversionForms(list);
        for (const std::string space : {"global", "shared"}) {
            addAtomicForms(list, space, "." + space);
            addAtomicForms(list, space, "");
        }
        addWarpForms(list);
        addHalfForms(list);
        addFusedForms(list);
        addAmpereForms(list);
        return list.forms;
    }();
    return forms;
}

} // namespace blockscope::instructions
