#include "gpu/source/host_variables.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

using testing::ElementsAreArray;

/// In `source`, @0 marks the innermost line of the call stack, @1 the line that called it, and so on.
struct NamingCase {
    const char* title;
    const char* source;
    std::vector<std::string> names;
    std::optional<CellType> cell = CellType::Float32;
};

void PrintTo(const NamingCase& row, std::ostream* out) {
    *out << row.title;
}

std::vector<HostVariable> variablesOf(std::string text, std::size_t count) {
    std::vector<SourcePosition> stack;
    for (std::size_t at = 0; (at = text.find("@" + std::to_string(stack.size()))) != std::string::npos;) {
        const auto line = static_cast<std::uint32_t>(std::count(text.begin(), text.begin() + at, '\n') + 1);
        stack.push_back({"lab.cu", line, 0});
        text.erase(at, 2);
    }
    const std::vector<SourceFile> sources{{"lab.cu", text, ""}};
    return hostVariablesOf(SourceOutline(sources), stack, count);
}

const std::vector<NamingCase> kNamingCases{
    {"Plain", "int main() { float *h, *dIn;\n@0cudaMalloc(&dIn, 4); }", {"dIn"}},
    {"Cast",
     "int main() { double* d_a = NULL;\n@0cudaMalloc((void **) &d_a, 8); }",
     {"d_a"},
     CellType::Float64},
    {"NamedCast",
     "void f() { unsigned* p;\n@0cudaMallocManaged(reinterpret_cast<void**>(&(p)), 4); }",
     {"p"},
     CellType::UInt32},
    {"Field",
     "struct S { int n; half* field; };\nint main() { S s;\n@0cudaMalloc(&s.field, 2); }",
     {"s.field"},
     CellType::Float16},
    {"OverLines", "int main() { float* d;\n@0CHECK(\n cudaMalloc( // &wrong,\n &d,\n 4)); }", {"d"}},
    {"LineInsideTheCall", "int main() { float* d;\nCHECK(cudaMalloc(&d,\n@0 4)); }", {"d"}},
    {"SeveralOnALine",
     "void f() { float *a, *b;\n@0cudaMalloc(&a, 4); cudaMalloc(&b, 4);\n}",
     {"a", "b", "a", "b"}},
    {"SeveralInACondition",
     "void f() { float *a, *b;\n@0if (cudaMalloc(&a, 4) ||\n cudaMalloc(&b, 4)) return; }",
     {"a", "b"}},
    {"OneOfTwoIsNotGuessed",
     "void f() { float *a, *b;\n@0if (x) cudaMalloc(&a, 4); else cudaMalloc(&b, 4);\n}",
     {"", ""},
     std::nullopt},
    {"EitherWayTheSame",
     "void f() { float* a;\n@0if (x) cudaMalloc(&a, 4); else cudaMallocManaged(&a, 4);\n}",
     {"a"}},
    {"CountedLoop",
     "#define K 2\nvoid f() { float* buf[K];\nfor (int i = 0; i < K; ++i)\n@0cudaMalloc(&buf[i], 4); }",
     {"buf[0]", "buf[1]"}},
    {"LoopThatRunsOnce",
     "int main() { float** rows;\nfor (int r = 0; r < n; r++) {\n@0cudaMalloc(rows + r, 4); } }",
     {"rows[0]", "rows[1]"}},
    {"LoopThatSkipsRounds",
     "int main() { float* p[9];\nfor (int i = 0; i < n; i++) if (i % 2)\n@0cudaMalloc(&p[i], 4); }",
     {"p[i]", "p[i]"}},
    {"LoopThatRunsAgain",
     "void f() { float* p[9]; for (int i = 0; i < n; i++)\n@0cudaMalloc(&p[i], 4); }\nint main() { while "
     "(more()) {\n@1f(); } }",
     {"p[i]", "p[i]"}},
    {"OtherLoop",
     "void f(int n) { std::vector<float*> buf(n);\nfor (int i = n; i-- > 0;)\n@0cudaMalloc(&buf[i], 4); }",
     {"buf[i]", "buf[i]"}},
    {"TypeFromSizeof",
     "void f() { void* p;\n@0cudaMalloc(&p, n * sizeof(unsigned long long)); }",
     {"p"},
     CellType::UInt64},
    {"Alias",
     "typedef double real; using Real = real;\nvoid f() { Real* p;\n@0cudaMalloc(&p, n); }",
     {"p"},
     CellType::Float64},
    {"AliasChosenByIf",
     "#ifdef D\ntypedef double real;\n#else\ntypedef float real;\n#endif\nvoid f() { real* "
     "p;\n@0cudaMalloc(&p, n); }",
     {"p"},
     std::nullopt},
    {"InnerScope", "int* p;\nvoid g() { char* p; }\nvoid f() { float* p;\n@0cudaMalloc(&p, n); }", {"p"}},
    {"Macro",
     "#define NEW(v, n) CHECK(cudaMalloc(&d_##v, n))\n#define CHECK(c) if (c) fail(#c, c)\nvoid f() { float* "
     "d_x;\n@0NEW(x, 4); }",
     {"d_x"}},
    {"Returned",
     "template <class T> T* allocate(size_t n) { T* p;\n@0cudaMalloc(&p, n * sizeof(T));\nreturn p; }\nint "
     "main() {\n@1float *d = allocate<float>(n), *e = allocate<float>(n);\n}",
     {"d", "e"}},
    {"ReturnedThroughCasts",
     "void* raw(int n) { void* p;\n@0cudaMalloc(&p, n); return p; }\nfloat* floats(int n) {\n@1return "
     "static_cast<float*>(raw(4 * n)); }\nint main() { float* d;\n@2d = (float*)floats(n); }",
     {"d"}},
    {"ResultThatIsNoPointer",
     "int test() { float* d;\n@0cudaMalloc(&d, 4);\nreturn check(d); }\nint main() {\n@1int failures = "
     "test(); }",
     {"d"}},
    {"OutParameter",
     "void upload(const float* h, float** out) {\n@0cudaMalloc(out, 4); }\nint main() { float* "
     "d_x;\n@1upload(h, &d_x); }",
     {"d_x"}},
    {"Reference",
     "template <typename T>\nvoid make(T*& p) {\n@0cudaMalloc(&p, 4); }\nint main() { float* "
     "d_x;\n@1make(d_x); }",
     {"d_x"}},
    {"ParameterByValue", "void f(float* d) {\n@0cudaMalloc(&d, 4); }\nint main() {\n@1f(other); }", {"d"}},
    {"ThroughATemporary",
     "void make(float** out) { float* p;\n@0cudaMalloc(&p, 4);\n*out = p; }\nint main() { float* "
     "d;\n@1make(&d); }",
     {"d"}},
    {"FieldOfParameter",
     "typedef struct { float* cells; } Grid;\nvoid init(Grid* g) {\n@0cudaMalloc(&g->cells, 4); }\nint "
     "main() { Grid a;\n@1init(&a); }",
     {"a.cells"}},
    {"FieldOfResult",
     "struct M { float* e; };\nM make() { M m;\n@0cudaMalloc(&m.e, 4);\nreturn m; }\nint main() {\n@1M dA = "
     "make(); }",
     {"dA.e"}},
    {"Lambda",
     "int main() { float* a;\nauto get = [&](float** p) {\n@0cudaMalloc(p, 4); };\n@1get(&a); }",
     {"a"}},
    {"UnfollowedWrapper",
     "float* get() { float* p;\n@0cudaMalloc(&p, 4); return p; }\nint main() {\n@1k<<<1, 1>>>(get()); }",
     {""}},
    {"Constructor",
     "template <class T> class Dev { public:\nexplicit Dev(size_t n) : n_(n) {\n@0cudaMalloc(&p_, n); "
     "}\n~Dev() { cudaFree(p_); }\nT* get() const { return p_; }\nprivate: T* p_ = nullptr; size_t n_; "
     "};\nint main() {\n@1Dev<float> a(n), b{n};\n}",
     {"a", "b"}},
    {"ConstructorOutsideItsClass",
     "struct Sim { float *u, *v; Sim(); };\nSim::Sim() {\n@0cudaMalloc(&this->u, 4); }\nint main() {\n@1Sim "
     "sim;\n}",
     {"sim.u"}},
    {"ConstructedByMakeUnique",
     "struct Dev { float* p; Dev(int n) {\n@0cudaMalloc(&p, n); } };\nint main() {\n@1auto a = "
     "std::make_unique<Dev>(4); }",
     {"a"}},
    {"MemberOfAMember",
     "struct Dev { float* p; Dev(int n) {\n@0cudaMalloc(&p, n); } };\nstruct Net { Dev w, b;\n@1Net() : "
     "w(4), b(4) {}\n};\nint main() {\n@2Net net;\n}",
     {"net.w", "net.b"}},
    {"Method",
     "struct Dev { float* p; void alloc(int n) {\n@0cudaMalloc(&p, n); } };\nint main() { Dev "
     "x;\n@1x.alloc(4); }",
     {"x"}},
    {"MethodCalledByConstructor",
     "struct Dev { float* p; void alloc(int n) {\n@0cudaMalloc(&p, n); }\nDev(int n) {\n@1alloc(n); } "
     "};\nint main() {\n@2Dev x(4); }",
     {"x"}},
    {"SmartPointer",
     "float* get() { float* p;\n@0cudaMalloc(&p, 4); return p; }\nint main() {\n@1std::unique_ptr<float, "
     "Free> a(get()); }",
     {"a"}},
    {"OperatorNew",
     "struct Managed { void* operator new(size_t n) { void* p;\n@0cudaMallocManaged(&p, n); return p; } "
     "};\nint main() {\n@1auto* scene = new Scene; }",
     {"scene"},
     std::nullopt},
    {"Thrust", "int main() {\n@0thrust::device_vector<float> x(n), none, y = h;\n}", {"x", "y"}},
    {"ThrustResized", "int main() { thrust::device_vector<float> x;\n@0x.resize(n); }", {"x"}},
    {"ThrustsOwnMemory",
     "int main() { thrust::device_vector<float> x(n);\n@0thrust::sort(x.begin(), x.end()); }",
     {""},
     std::nullopt},
    {"NoStack", "int main() {}", {""}, std::nullopt},
};

class HostVariables : public testing::TestWithParam<NamingCase> {};

TEST_P(HostVariables, AreFoundFromTheCallStack) {
    const std::vector<HostVariable> variables = variablesOf(GetParam().source, GetParam().names.size());
    std::vector<std::string> names;
    names.reserve(variables.size());
    for (const HostVariable& variable : variables)
        names.push_back(variable.name);
    EXPECT_THAT(names, ElementsAreArray(GetParam().names));
    EXPECT_EQ(variables.front().type.value_or(ElementType()).cell, GetParam().cell);
}

INSTANTIATE_TEST_SUITE_P(Styles, HostVariables, testing::ValuesIn(kNamingCases),
                         [](const auto& row) { return row.param.title; });

// Macros and #if leave text that is not C++ on its face, and the outline must get through it.
TEST(HostVariablesInBrokenText, AreStillOnePerAllocation) {
    for (const NamingCase& row : kNamingCases)
        for (std::size_t i = 0, length = std::string(row.source).size(); i < length; ++i)
            for (const std::size_t dropped : {std::size_t{1}, std::size_t{7}, length})
                ASSERT_EQ(variablesOf(std::string(row.source).erase(i, dropped), 2).size(), 2) << row.title;
}

} // namespace
} // namespace blockscope
