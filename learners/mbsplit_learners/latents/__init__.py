"""EM-CaMML: finding, fitting and revising latents."""
