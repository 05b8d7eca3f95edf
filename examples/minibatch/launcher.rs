//! Which shard a launcher has given this process.

use std::fmt;

use crate::Result;

/// The variables for the rank and the world size: torchrun's, Open MPI's, MPICH's and Slurm's.
/// Slurm comes last, because the others run inside its jobs. Its `SLURM_NTASKS` is no world size: a batch
/// script has it too, and runs once.
const LAUNCHERS: [(&str, &str); 4] = [
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub rank: usize,
    pub world_size: usize,
}

impl Shard {
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let number = |name: &str, value: String| {
            value.trim().parse().map_err(|_| format!("{name} is {value:?}, not a whole number"))
        };
        for (rank_name, size_name) in LAUNCHERS {
            let (set, unset) = match (variable(rank_name), variable(size_name)) {
                (Some(rank), Some(size)) => {
                    let (rank, world_size) = (number(rank_name, rank)?, number(size_name, size)?);
                    return Ok(Self { rank, world_size });
                }
                (None, None) => continue,
                // Outside `srun` there is no step.
                _ if rank_name.starts_with("SLURM") => continue,
                (Some(_), None) => (rank_name, size_name),
                (None, Some(_)) => (size_name, rank_name),
            };
            return Err(format!("{set} is set, but {unset} is not").into());
        }
        Ok(Self { rank: 0, world_size: 1 })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}", self.rank, self.world_size)
    }
}
