//! Finds misspelt names when a playbook loads. CEL itself would notice them only when evaluation gets there, which
//! may be at 3 a.m.

use std::collections::BTreeSet;

use cel::{
    IdedExpr,
    common::ast::{EntryExpr, Expr},
};

use super::functions;
use crate::yaml::Problem;

const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const NAMESPACES: [&str; 3] = ["math", "optional", "strings"];
const FUNCTIONS: &str = "abs bool bytes ceil charAt contains distinct double duration dyn endsWith flatten floor format \
    getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear getHours getMilliseconds getMinutes getMonth getSeconds \
    hasValue indexOf int isFinite isInf isNaN join lastIndexOf lowerAscii matches none of ofNonZeroValue or orValue quote \
    replace reverse round sign size slice sort split sqrt startsWith string substring timestamp trim trunc type uint \
    upperAscii value";
const MAX_LOOPS: u32 = 3;

/// The names that a rule may use in its place in a playbook.
#[derive(Clone)]
pub(crate) struct Names<'a> {
    pub variables: Vec<&'static str>,
    pub tools: &'a [&'a str],
    pub input: &'a [&'a str],
    /// `None` where the tool's schema is open.
    pub args: Option<&'a [&'a str]>,
}

#[derive(Debug, Default)]
pub(super) struct Uses {
    pub variables: BTreeSet<String>,
    pub tools: BTreeSet<String>,
    /// How deeply its loops nest.
    pub loops: u32,
}

impl Names<'_> {
    #[must_use]
    pub(crate) fn and(&self, variables: &[&'static str]) -> Self {
        Self { variables: [self.variables.as_slice(), variables].concat(), ..*self }
    }

    pub(super) fn check(&self, expression: &IdedExpr) -> Result<Uses, Problem> {
        let mut walk = Walk { names: self, bound: Vec::new(), depth: 0, uses: Uses::default() };
        walk.visit(expression)?;
        Ok(walk.uses)
    }
}

struct Walk<'a> {
    names: &'a Names<'a>,
    bound: Vec<&'a str>,
    depth: u32,
    uses: Uses,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, node: &'a IdedExpr) -> Result<(), Problem> {
        match &node.expr {
            Expr::Ident(name) => self.variable(name),
            Expr::Select(select) => {
                self.visit(&select.operand)?;
                match &select.operand.expr {
                    Expr::Ident(name) if !self.bound.contains(&name.as_str()) => self.field(name, &select.field),
                    _ => Ok(()),
                }
            }
            Expr::Call(call) => {
                function(&call.func_name)?;
                let is_namespace = |target: &&IdedExpr| matches!(&target.expr, Expr::Ident(name) if NAMESPACES.contains(&name.as_str()));
                let target = call.target.as_deref().filter(|target| !is_namespace(target));
                target.into_iter().chain(&call.args).try_for_each(|part| self.visit(part))
            }
            Expr::List(list) => list.elements.iter().try_for_each(|item| self.visit(item)),
            Expr::Map(map) => map.entries.iter().try_for_each(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => self.visit(&entry.key).and_then(|()| self.visit(&entry.value)),
                EntryExpr::StructField(field) => self.visit(&field.value),
            }),
            Expr::Comprehension(each) => {
                self.visit(&each.iter_range)?;
                self.visit(&each.accu_init)?;
                let outer = self.bound.len();
                self.bound
                    .extend([&each.iter_var, &each.accu_var].into_iter().chain(&each.iter_var2).map(String::as_str));
                self.depth += 1;
                self.uses.loops = self.uses.loops.max(self.depth);
                if self.depth > MAX_LOOPS {
                    return Err(Problem::at(&[], format!("the rule nests more than {MAX_LOOPS} loops")));
                }
                [&each.loop_cond, &each.loop_step].into_iter().try_for_each(|part| self.visit(part))?;
                self.depth -= 1;
                self.visit(&each.result)?;
                self.bound.truncate(outer);
                Ok(())
            }
            Expr::Struct(_) => {
                Err(Problem::at(&[], "rules cannot build messages").help("write a map, as in `{'key': 1}`"))
            }
            Expr::Literal(_) | Expr::Unspecified => Ok(()),
        }
    }

    fn variable(&mut self, name: &str) -> Result<(), Problem> {
        if self.bound.contains(&name) || TYPES.contains(&name) {
            return Ok(());
        }
        if !self.names.variables.contains(&name) {
            return Err(Problem::unknown(&[], "variable", name, self.names.variables.iter().copied()));
        }
        self.uses.variables.insert(name.to_owned());
        Ok(())
    }

    fn field(&mut self, variable: &str, field: &str) -> Result<(), Problem> {
        let (kind, known) = match (variable, self.names.args) {
            ("last" | "people" | "ran", _) => ("tool", self.names.tools),
            ("input", _) => ("input", self.names.input),
            ("args" | "asked", Some(args)) => ("argument", args),
            _ => return Ok(()),
        };
        if !known.contains(&field) {
            return Err(Problem::unknown(&[], kind, field, known.iter().copied()));
        }
        if kind == "tool" {
            self.uses.tools.insert(field.to_owned());
        }
        Ok(())
    }
}

fn function(name: &str) -> Result<(), Problem> {
    let known = || FUNCTIONS.split(' ').chain(functions::NAMES);
    let is_operator = !name.starts_with(|c: char| c.is_ascii_alphabetic()) || name.contains('@');
    if is_operator || known().any(|other| other == name) {
        Ok(())
    } else {
        Err(Problem::unknown(&[], "function", name, known()))
    }
}
