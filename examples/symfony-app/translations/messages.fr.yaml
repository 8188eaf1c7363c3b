library: La bibliothèque
log_in: Se connecter
log_out: Se déconnecter
books:
    also: Du même auteur
    borrow: Emprunter
    found: '{0} Aucun livre|{1} Un livre|[2,Inf[ %count% livres'
loans:
    owed: Vous devez %amount%.
    renew: Prolonger
    return: Rendre
    title: Les prêts de %name%
