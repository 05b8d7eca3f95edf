//! The types that a transform can produce.

/// `f32` or `f64`. Transforms compute in `f64` and round once.
pub trait Float: Copy + Default + Into<f64> + Send + Sync + 'static + sealed::Sealed {}

impl Float for f32 {}

impl Float for f64 {}

pub(super) mod sealed {
    pub trait Sealed {
        fn rounded(value: f64) -> Self;

        fn has_overflowed(&self) -> bool;
    }

    macro_rules! seal {
        ($($float:ty)*) => {$(
            impl Sealed for $float {
                #[inline(always)]
                fn rounded(value: f64) -> Self {
                    value as $float
                }

                #[inline(always)]
                fn has_overflowed(&self) -> bool {
                    self.abs() == <$float>::INFINITY
                }
            }
        )*};
    }

    seal!(f32 f64);
}
