//! The arithmetic contract, checked on the shaders' IR. Software drivers hide most breaches, so no run could find them.

use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, BinaryOperator, Block, Expression, Function, Handle, MathFunction, Module, ScalarKind,
    Statement, TypeInner,
};

use super::shader::{FILES, Shader};
use super::shader_tests::{all_shaders, parse, text_of};

/// Each is one float operator and a pin.
const OPERATORS: [&str; 6] = ["mul", "add", "sub", "mul4", "add4", "sub4"];
/// These functions estimate in floats, and correct the estimate in integers.
const CORRECTED: [&str; 2] = ["div", "root"];

#[derive(Debug, PartialEq)]
enum Breach {
    /// Arithmetic that a driver may round as it likes.
    Unpinned,
    /// An operand that a compiler can see, and so fold.
    Literal,
    /// Code that reads a float's bits, which include the sign of a zero.
    Bits,
    /// A float that reaches the host without −0 being turned into +0.
    Untidy,
}

struct Scope<'a> {
    module: &'a Module,
    function: &'a Function,
    types: &'a FunctionInfo,
}

impl Scope<'_> {
    fn type_of(&self, value: Handle<Expression>) -> &TypeInner {
        self.types[value].ty.inner_with(&self.module.types)
    }

    fn is_float(&self, value: Handle<Expression>) -> bool {
        self.type_of(value).scalar_kind() == Some(ScalarKind::Float)
    }

    fn holds_float(&self, inner: &TypeInner) -> bool {
        match inner {
            TypeInner::Struct { members, .. } => {
                members.iter().any(|member| self.holds_float(&self.module.types[member.ty].inner))
            }
            TypeInner::Array { base, .. } => self.holds_float(&self.module.types[*base].inner),
            _ => inner.scalar_kind() == Some(ScalarKind::Float),
        }
    }

    fn name_of(&self, callee: Handle<Function>) -> &str {
        self.module.functions[callee].name.as_deref().unwrap_or_default()
    }

    fn is_literal(&self, value: Handle<Expression>) -> bool {
        match &self.function.expressions[value] {
            Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_) => true,
            Expression::Splat { value, .. } => self.is_literal(*value),
            Expression::Compose { components, .. } => components.iter().any(|&part| self.is_literal(part)),
            _ => false,
        }
    }

    fn is_tidy(&self, value: Handle<Expression>) -> bool {
        let name = self.types[value].ty.handle().and_then(|ty| self.module.types[ty].name.as_deref());
        let is_tidied = matches!(self.function.expressions[value],
            Expression::CallResult(callee) if self.name_of(callee).starts_with("tidy"));
        // Only the shader reads these two.
        is_tidied || matches!(name, Some("Cursor" | "Contest")) || !self.holds_float(self.type_of(value))
    }

    fn in_expression(&self, handle: Handle<Expression>) -> Option<Breach> {
        use BinaryOperator::{Add, Divide, Modulo, Multiply, Subtract};
        let is_unpinned = match self.function.expressions[handle] {
            Expression::Bitcast { expr, .. } => return self.is_float(expr).then_some(Breach::Bits),
            Expression::As { expr, .. } => self.is_float(handle) || self.is_float(expr),
            Expression::Binary { op: Add | Subtract | Multiply | Divide | Modulo, .. }
            | Expression::Unary { .. }
            | Expression::AtomicResult { .. }
            | Expression::SubgroupOperationResult { .. } => self.is_float(handle),
            Expression::Math { fun, arg, .. } => {
                !matches!(fun, MathFunction::Abs | MathFunction::Min | MathFunction::Max)
                    && self.is_float(arg)
            }
            _ => false,
        };
        is_unpinned.then_some(Breach::Unpinned)
    }

    fn in_block(&self, block: &Block) -> Vec<Breach> {
        let in_statement = |statement: &Statement| match statement {
            Statement::Block(inner) => self.in_block(inner),
            Statement::If { accept: a, reject: b, .. } | Statement::Loop { body: a, continuing: b, .. } => {
                [a, b].into_iter().flat_map(|inner| self.in_block(inner)).collect()
            }
            Statement::Switch { cases, .. } => {
                cases.iter().flat_map(|case| self.in_block(&case.body)).collect()
            }
            Statement::Call { function, arguments, .. } if OPERATORS.contains(&self.name_of(*function)) => {
                arguments
                    .iter()
                    .filter(|&&operand| self.is_literal(operand))
                    .map(|_| Breach::Literal)
                    .collect()
            }
            &Statement::Store { pointer, value } => {
                let is_buffer =
                    matches!(self.type_of(pointer).pointer_space(), Some(AddressSpace::Storage { .. }));
                Vec::from_iter((is_buffer && !self.is_tidy(value)).then_some(Breach::Untidy))
            }
            _ => Vec::new(),
        };
        block.iter().flat_map(in_statement).collect()
    }
}

/// Each breach, with the name of its function.
fn breaches(source: &str) -> Vec<(String, Breach)> {
    let (module, info) = parse(source);
    let portable = FILES.iter().find(|(name, _)| *name == "portable").unwrap().1;
    let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entries =
        module.entry_points.iter().enumerate().map(|(at, entry)| (&entry.function, info.get_entry_point(at)));
    let mut found = Vec::new();
    for (function, types) in functions.chain(entries) {
        let (scope, name) = (Scope { module: &module, function, types }, function.name.as_deref().unwrap());
        let is_allowed = |breach: &Breach| match breach {
            Breach::Unpinned => OPERATORS.contains(&name) || CORRECTED.contains(&name),
            Breach::Bits => portable.contains(&format!("fn {name}(")),
            Breach::Literal | Breach::Untidy => false,
        };
        let all = function.expressions.iter().filter_map(|(handle, _)| scope.in_expression(handle));
        let all = all.chain(scope.in_block(&function.body)).filter(|breach| !is_allowed(breach));
        found.extend(all.map(|breach| (name.into(), breach)));
    }
    found
}

#[test]
fn no_shader_breaches_the_contract() {
    for shader in all_shaders() {
        assert_eq!(breaches(&text_of(&shader)), [], "{shader:?}");
    }
}

#[test]
fn every_entry_point_first_reads_the_zero_that_pins_its_arithmetic() {
    for shader in all_shaders() {
        let (module, _) = parse(&text_of(&shader));
        let first_call = module.entry_points[0].function.body.iter().find_map(|statement| match statement {
            Statement::Call { function, .. } => module.functions[*function].name.as_deref(),
            _ => None,
        });
        assert_eq!(first_call, Some("sign_on"), "{shader:?}");
    }
}

#[test]
fn each_kind_of_breach_is_found() {
    for (body, breach) in [
        ("let c = a * b;", Breach::Unpinned),
        ("let c = a + b;", Breach::Unpinned),
        ("let c = a - b;", Breach::Unpinned),
        ("let c = a / b;", Breach::Unpinned),
        ("let c = -a;", Breach::Unpinned),
        ("let c = fma(a, b, a);", Breach::Unpinned),
        ("let c = sqrt(a);", Breach::Unpinned),
        ("let c = exp(a);", Breach::Unpinned),
        ("let c = u32(a);", Breach::Unpinned),
        ("let c = dot(vec2(a), vec2(b));", Breach::Unpinned),
        ("let c = (vec2(a) * b).x;", Breach::Unpinned),
        ("let c = sub(0.0, a);", Breach::Literal),
        ("let one = 1.0; loop { if a > b { let c = mul(a, one); } break; }", Breach::Literal),
        ("let c = add(a, LEAST_VALUE);", Breach::Literal),
        ("let c = sub4(vec4f(), vec4(a));", Breach::Literal),
        ("let c = mul4(vec4(a, b, 2.0, a), vec4(a));", Breach::Literal),
        ("let c = bitcast<u32>(a);", Breach::Bits),
        ("cases[0].a = add(a, b);", Breach::Untidy),
        ("cases[0] = Case(a, b, a, cases[1].results);", Breach::Untidy),
    ] {
        let source = format!("{}fn stray(a: f32, b: f32) {{ {body} }}", text_of(&Shader::Primitives));
        assert_eq!(breaches(&source), [("stray".into(), breach)], "{body}");
    }
}

#[test]
fn each_portable_operator_passes_its_result_through_the_pin() {
    let (module, _) = parse(&text_of(&Shader::Primitives));
    for name in OPERATORS {
        let (_, function) =
            module.functions.iter().find(|(_, function)| function.name.as_deref() == Some(name)).unwrap();
        let Some(&Statement::Return { value: Some(value) }) = function.body.last() else { panic!("{name}") };
        let Expression::CallResult(callee) = function.expressions[value] else {
            panic!("{name} is not pinned")
        };
        let pin = if name.ends_with('4') { "pin4" } else { "pin" };
        assert_eq!(module.functions[callee].name.as_deref(), Some(pin));
    }
}
