// The rows, sorted by outcome. Equal rows are merged into one with their total weight.
int<lower=1> N;
int<lower=0> P;                    // slopes
int<lower=0> C;                    // thresholds
matrix[N, P] X;                    // predictors, less a centre
int<lower=0, upper=1> has_offset;
vector[N] eta_offset;
vector[N] y;
vector[N] trials;
vector[N] weight;
int<lower=1> L;                    // categories, or distinct outcomes
array[N] int level;                // each row's category
array[L + 1] int first_row;        // where each category's rows begin
int<lower=0, upper=1> prior_only;
// With 0, the log likelihood takes half the time but is minus infinity once a row's probability
// is under 1e-308. That shows as a divergence, and the fit is then run again with 1.
int<lower=0, upper=1> safe;

// The sampler moves z, which is of about unit scale. theta holds, in order: the slopes, the
// intercept, the dispersion, one threshold and the gaps between all of them, and the effects' own
// parameters. One that is fixed, or that the family lacks, has a row of zeros in the basis.
int<lower=1> anchor;               // that threshold: a middle one, which the data pin down best
int<lower=2> D;
int<lower=0> D_free;
vector[D] origin;
matrix[D, D_free] basis;
real log_det_basis;
array[D] int support;
real dispersion_power;             // 1/2 where theta holds a variance, else 1

// Priors: an independent one for each entry of theta, and a joint normal one for some.
array[D] int prior_kind;
matrix[D, 3] prior_parameters;
int<lower=0> M;
int<lower=0> M_rank;
array[M] int joint_index;
vector[M] joint_mean;
matrix[M_rank, M] joint_root;      // its crossproduct is the precision
vector[P] prior_shift;             // from where the intercept's or thresholds' prior sits, to the centre
real log_prior_constant;           // for ordering, truncation at zero, and det(joint_root)
