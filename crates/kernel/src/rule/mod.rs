//! Rules are CEL. A rule is checked for unknown names when it is compiled, and gives the same value for the same
//! variables, provided that it walks a map through `keys()`.

mod convert;
mod functions;
mod names;

use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock},
};

use cel::{Context, Env, IdedExpr};
use serde_json::Value;

pub(crate) use convert::{from_json, from_object, map_of, timestamp};
pub(crate) use names::Names;

use crate::yaml::Problem;

const MAX_LENGTH: usize = 4096;
const MAX_NESTING: u16 = 32;
/// CEL has no cost limit, so the work of a rule is bounded before it runs: see [`Rule::evaluate`].
const MAX_STEPS: u64 = 1_000_000;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    for extension in [cel::extensions::strings, cel::extensions::lists, cel::extensions::math] {
        #[expect(clippy::expect_used, reason = "the library's own extensions do not clash, and every test loads them")]
        env.add_extension(extension).expect("the CEL extensions load");
    }
    Arc::new(env)
});

static ROOT: LazyLock<Context<'static, 'static>> = LazyLock::new(|| {
    let mut context = Context::with_env(Arc::clone(&ENV));
    #[expect(clippy::expect_used, reason = "the names are fixed, and every test loads them")]
    functions::add_to(&mut context).expect("the gate's functions load");
    context
});

/// Supplies a variable's value when a rule names it.
pub(crate) trait Variables {
    fn get(&self, name: &str) -> Option<cel::Value>;
}

#[derive(Debug)]
pub(crate) struct Rule {
    text: String,
    expression: IdedExpr,
    uses: names::Uses,
}

impl Rule {
    pub(crate) fn compile(text: &str, names: &Names<'_>) -> Result<Self, Problem> {
        if text.len() > MAX_LENGTH {
            return Err(Problem::at(&[], format!("the rule is longer than {MAX_LENGTH} bytes")));
        }
        let expression = ENV.parser().max_recursion_depth(MAX_NESTING).parse(text).map_err(|errors| {
            let cause = errors.errors.first().map_or("", |error| error.msg.as_str());
            let cause = cause.split(" expecting {").next().unwrap_or(cause);
            Problem::at(&[], format!("this is not a CEL expression: {cause}"))
                .help("text inside a rule needs quotes of its own, as in \"'text'\"")
        })?;
        let uses = names.check(&expression)?;
        Ok(Self { text: text.to_owned(), expression, uses })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The tools whose earlier calls this rule reads.
    pub(crate) fn tools(&self) -> &BTreeSet<String> {
        &self.uses.tools
    }

    pub(crate) fn uses(&self, variable: &str) -> bool {
        self.uses.variables.contains(variable)
    }

    /// Refuses to start when the longest list in reach, walked once for each nested loop, would pass [`MAX_STEPS`].
    pub(crate) fn evaluate(&self, variables: &impl Variables) -> Result<Value, String> {
        let mut context = ROOT.new_inner_scope();
        for name in &self.uses.variables {
            let Some(value) = variables.get(name) else { continue };
            let longest = if self.uses.loops == 0 { 0 } else { convert::longest_list(&value) };
            if longest.saturating_pow(self.uses.loops) > MAX_STEPS {
                return Err(format!(
                    "`{name}` holds a list of {longest} items, which is too long for this rule's loops"
                ));
            }
            context.add_variable_from_value(name.as_str(), value);
        }
        let value = context.resolve(&self.expression).map_err(|error| crate::json::cut(&error.to_string(), 300))?;
        convert::to_json(&value)
    }

    pub(crate) fn holds(&self, variables: &impl Variables) -> Result<bool, String> {
        self.evaluate(variables)?.as_bool().ok_or_else(|| "it gave something other than true or false".to_owned())
    }
}
