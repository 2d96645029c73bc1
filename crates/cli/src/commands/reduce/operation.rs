//! What `axiswise reduce` computes.

use anyhow::{Result, ensure};
use axiswise::{Context, DType, Over, QuantileMethod, Quantiles, Reduction, Tensor, TensorRef};
use clap::builder::{PossibleValuesParser, TypedValueParser};

const ORDER_STATISTICS: [&str; 4] = ["median", "nanmedian", "quantile", "nanquantile"];

#[derive(clap::Args)]
pub struct Operation {
    /// The reduction. Those that start with nan leave NaNs out
    #[arg(value_parser = names())]
    op: String,
    /// The axes to reduce; negative ones count from the last [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    axis: Option<Vec<isize>>,
    /// Keep each reduced axis, with length 1
    #[arg(long)]
    keepdims: bool,
    /// For var and std: divide by the count minus this [default: 0]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    correction: Option<f64>,
    /// For norm: its order, such as 1, or inf for the greatest magnitude [default: 2]
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    ord: Option<f64>,
    /// For quantile: fractions from 0 to 1. Several add a first axis to the result
    #[arg(short, long, value_name = "Q,R", value_delimiter = ',', allow_negative_numbers = true)]
    #[arg(required_if_eq_any([("op", "quantile"), ("op", "nanquantile")]))]
    quantiles: Option<Vec<f64>>,
    /// For quantile: what to give between two elements [default: linear]
    #[arg(long, value_parser = methods())]
    method: Option<QuantileMethod>,
    /// The result's dtype, such as f32 for the sum of a bf16 tensor
    #[arg(long, value_name = "DTYPE")]
    result_dtype: Option<DType>,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(Reduction::ALL.iter().map(|op| op.name()).chain(ORDER_STATISTICS))
}

fn methods() -> impl TypedValueParser<Value = QuantileMethod> {
    PossibleValuesParser::new(QuantileMethod::ALL.map(QuantileMethod::name))
        .try_map(|name| name.parse())
}

impl Operation {
    /// Refuses an option that would have no effect.
    pub fn check_options(&self) -> Result<()> {
        let op = &self.op;
        let is_quantile = op.ends_with("quantile");
        for (option, is_given, applies) in [
            (
                "correction",
                self.correction.is_some(),
                op.parse().is_ok_and(Reduction::takes_correction),
            ),
            ("ord", self.ord.is_some(), op == "norm"),
            ("quantiles", self.quantiles.is_some(), is_quantile),
            ("method", self.method.is_some(), is_quantile),
        ] {
            ensure!(applies || !is_given, "{op} takes no --{option}; leave it out");
        }
        Ok(())
    }

    pub fn apply(&self, context: &Context, x: &TensorRef) -> axiswise::Result<Tensor> {
        let over = self.axis.as_deref().map_or(Over::all(), Over::axes).keepdims(self.keepdims);
        let over = over.correction(self.correction.unwrap_or(0.0)).dtype(self.result_dtype);
        match self.op.as_str() {
            "median" => context.median(x, over),
            "nanmedian" => context.nanmedian(x, over),
            "quantile" => context.quantile(x, self.quantiles(), over),
            "nanquantile" => context.nanquantile(x, self.quantiles(), over),
            "norm" if let Some(ord) = self.ord => context.vector_norm(x, ord, over),
            name => context.reduce(name.parse()?, x, over),
        }
    }

    fn quantiles(&self) -> Quantiles {
        let quantiles = match self.quantiles.as_deref().unwrap_or_default() {
            &[only] => Quantiles::from(only),
            several => Quantiles::from(several),
        };
        quantiles.method(self.method.unwrap_or(QuantileMethod::Linear))
    }
}
