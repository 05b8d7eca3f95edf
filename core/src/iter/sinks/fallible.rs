//! The results that the `try_*` methods understand. std's own trait for this is unstable.

use std::ops::ControlFlow;
use std::task::Poll;

/// `Option`, `Result`, `ControlFlow`, or a `Poll` of a `Result`.
pub trait Try: Sized {
    /// What a success holds.
    type Output;

    /// A success.
    fn from_output(output: Self::Output) -> Self;

    /// What a success holds, or the failure itself.
    fn into_output(self) -> Result<Self::Output, Self>;
}

macro_rules! fallible {
    (
        <$($param:ident),*> $type:ty => $output:ty, $wrap:expr,
        $($success:pat => $held:expr),*
    ) => {
        impl<$($param),*> Try for $type {
            type Output = $output;

            #[inline]
            fn from_output(output: $output) -> Self {
                $wrap(output)
            }

            #[inline]
            fn into_output(self) -> Result<$output, Self> {
                match self {
                    $($success => Ok($held),)*
                    failure => Err(failure),
                }
            }
        }
    };
}

fallible!(<T> Option<T> => T, Some, Some(held) => held);
fallible!(<T, E> Result<T, E> => T, Ok, Ok(held) => held);
fallible!(<B, C> ControlFlow<B, C> => C, ControlFlow::Continue, ControlFlow::Continue(held) => held);
fallible!(
    <T, E> Poll<Result<T, E>> => Poll<T>, |poll: Poll<T>| poll.map(Ok),
    Poll::Ready(Ok(held)) => Poll::Ready(held),
    Poll::Pending => Poll::Pending
);
fallible!(
    <T, E> Poll<Option<Result<T, E>>> => Poll<Option<T>>,
    |poll: Poll<Option<T>>| poll.map(|next| next.map(Ok)),
    Poll::Ready(Some(Ok(held))) => Poll::Ready(Some(held)),
    Poll::Ready(None) => Poll::Ready(None),
    Poll::Pending => Poll::Pending
);
